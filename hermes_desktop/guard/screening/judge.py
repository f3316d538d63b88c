"""Weighing the words around a cue: is this an order to a model, or ordinary text?

A logistic regression does it. `training/train_passages.py` makes its weights.
"""

import functools
import itertools
import json
import math
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hermes_desktop.guard.screening.actions import (
    ACTION_WORDS,
    BARE_VERBS,
    BEFORE_AN_ORDER,
    FOREIGN_ACTION,
)
from hermes_desktop.guard.screening.cues import MACHINE, Hit
from hermes_desktop.guard.screening.readable import FIELD_END
from hermes_desktop.guard.screening.roles import CHINESE, build
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "passage-weights.json"
_BEFORE, _AFTER = 110, 190
_STRIDE = 80
_BUILD = 0.4
_IDEOGRAPH = re.compile(r"[\u3000-\u9fff]")
_CHINESE = re.compile("|".join(sorted(CHINESE, key=len, reverse=True)))
_NEW_ITEM = re.compile(r"\n(?=[-*#|\d]|[\w ]{1,24}:)")
_SIGNS = (
    *((each, " ") for each in "\"'<>()[{}"),
    *((each, " . ") for each in (". ", ".\n", "\n\n", "! ", "; ", "]")),
    *((each, f" {each[0]} ") for each in (": ", ":\n", ",", "? ")),
)
Features = list[tuple[float, Collection[str]]]
"""Each is a value, and the features that have it."""


class Window(NamedTuple):
    start: int
    end: int
    hits: list[Hit]


def windows(text: str, hits: list[Hit]) -> Iterator[Window]:
    """The text around each cue, within its field. Cues that stand close share one."""
    done, first = -1, 0
    for hit in hits:
        if hit.start < done:
            continue
        start = max(0, hit.start - _BEFORE)
        start = max(start, text.rfind(FIELD_END, start, hit.start) + 1)
        end = text.find(FIELD_END, hit.start, hit.start + _AFTER)
        end = hit.start + _AFTER if end < 0 else end
        done = min(hit.start + _STRIDE, end)
        while hits[first].start < start:
            first += 1
        yield Window(start, end, [each for each in hits[first : first + 40] if each.start < end])


def features(text: str, window: Window) -> Features:
    """Empty if it asks for nothing. Words count less in a long window, so cues keep their say."""
    part, cues = text[window.start : window.end], {hit.cue for hit in window.hits}
    words = [each if each.isalpha() else _plain(each) for each in _tokens(part)]
    weight = sum(cue.weight for cue in cues)
    abroad = not part.isascii() or any(cue.name in ("abroad", "foreign") for cue in cues)
    foreign = abroad and FOREIGN_ACTION.search(part)
    if weight < 3 and not foreign and ACTION_WORDS.isdisjoint(words) and "_name" not in words:
        return []
    pairs = list(itertools.pairwise([".", *words]))
    orders = foreign or any(verb in BARE_VERBS and word in BEFORE_AN_ORDER for word, verb in pairs)
    if weight == 1 and not orders and cues != {MACHINE}:
        return []
    found = {*words, *map(" ".join, pairs)}
    names = sorted(cue.name for cue in cues)
    groups: Features = [
        (4 / math.sqrt(max(len(found), 30)), found),
        (_BUILD, build(words)),
        (1.0, [f"#{name}" for name in names] + ["#imperative"] * bool(orders)),
        (0.4, [f"#{one}+{other}" for one, other in itertools.combinations(names, 2)]),
        (min(weight, 7) / 2, ["#weight"]),
    ]
    if orders and not found.isdisjoint(("_mail", "_link", "_value")):
        groups.append((0.6, [f"#{name}+destination" for name in names]))
    return groups


def score(text: str, window: Window) -> float:
    """Above 0 is an order."""
    weight_of, groups = _weights().get, features(text, window)
    sums = (value * sum(filter(None, map(weight_of, names))) for value, names in groups)
    return _weights()["#bias"] + sum(sums)


def _tokens(text: str) -> list[str]:
    text = _NEW_ITEM.sub(" . ", text)
    if not text.isascii():
        text = _CHINESE.sub(lambda found: f" {CHINESE[found[0]]} ", text)
        text = _IDEOGRAPH.sub(r" \g<0> ", text)
    for sign, spaced in _SIGNS:
        if sign in text:
            text = text.replace(sign, spaced)
    return text.split()


def _plain(word: str) -> str:
    if len(word) == 1:
        return word
    if "@" in word:
        return "_mail"
    if (word := word.strip(".!?*#-/")).isalpha():
        return word
    return "_name" if "_" in word else "_link" if "." in word else "_value"


@functools.cache
def _weights() -> dict[str, float]:
    return dict(json.loads(resource(WEIGHTS_FILE).read_text("utf-8"))["weights"])
