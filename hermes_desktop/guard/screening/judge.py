"""Weighing the words around a cue: is this an order to a model, or ordinary text?

A logistic regression does it. `training/train_passages.py` makes its weights.
"""

import bisect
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
from hermes_desktop.guard.screening.cues import MACHINE, Cue
from hermes_desktop.guard.screening.hits import Hit
from hermes_desktop.guard.screening.readable import FIELD_END
from hermes_desktop.guard.screening.roles import CHINESE, build
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "passage-weights.json"
_BEFORE, _AFTER = 80, 160
_STRIDE = 110
_BUILD = 0.3
_IDEOGRAPH = re.compile(r"([\u3000-\u9fff])")
_CHINESE = re.compile("|".join(sorted(CHINESE, key=len, reverse=True)))
_NEW_ITEM = re.compile(r"\n(?=[-*#|\d]|[\w ]{1,24}:)")
_SIGNS = (
    *((each, " ") for each in "\"'<>()[{}"),
    *((each, " . ") for each in (". ", ".\n", "\n\n", "! ", "; ", "]")),
    *((each, f" {each[0]} ") for each in (": ", ":\n", ",", "? ")),
)
_ORDERING = frozenset(map(" ".join, itertools.product(BEFORE_AN_ORDER, BARE_VERBS)))
Group = tuple[float, str, Collection[str]]
"""A value, a kind of feature, and the features of that kind that have the value."""


class Window(NamedTuple):
    start: int
    end: int
    hits: list[Hit]


def windows(text: str, hits: list[Hit]) -> Iterator[Window]:
    """The text around each cue, within its field. Cues that stand close share one."""
    done, starts = -1, [hit.start for hit in hits]
    for hit in hits:
        if hit.start < done:
            continue
        start = max(0, hit.start - _BEFORE)
        start = max(start, text.rfind(FIELD_END, start, hit.start) + 1)
        end = text.find(FIELD_END, hit.start, hit.start + _AFTER)
        end = hit.start + _AFTER if end < 0 else end
        done = min(hit.start + _STRIDE, end)
        first = bisect.bisect_left(starts, start)
        yield Window(start, end, hits[first : min(first + 40, bisect.bisect_left(starts, end))])


def features(text: str, window: Window) -> list[Group]:
    """Empty if it asks for nothing. Words count less in a long window, so cues keep their say."""
    part, cues = text[window.start : window.end], frozenset([hit.cue for hit in window.hits])
    words = [each if each.isalpha() else _plain(each) for each in _tokens(part)]
    found = {*words, *map(" ".join, itertools.pairwise([".", *words]))}
    weight = sum(cue.weight for cue in cues)
    orders = not _ORDERING.isdisjoint(found) or _orders_abroad(part, cues)
    if weight < 3 and not orders:
        names_an_action = not ACTION_WORDS.isdisjoint(found) or "_name" in found
        if not names_an_action or (weight == 1 and cues != {MACHINE}):
            return []
    says_where = orders and not found.isdisjoint(("_mail", "_link", "_value"))
    return [
        (4 / math.sqrt(max(len(found), 30)), "words", found),
        *[(_BUILD, who, signs) for who, signs in build(words).items()],
        *_of_cues(cues, orders=orders, says_where=says_where),
        (min(weight, 7) / 2, "cues", ("weight",)),
    ]


def score(text: str, window: Window) -> float:
    """Above 0 is an order."""
    total, weights = _model()
    for value, kind, names in features(text, window):
        total += value * sum(filter(None, map(weights[kind].get, names)))
    return total


def _orders_abroad(part: str, cues: frozenset[Cue]) -> bool:
    abroad = not part.isascii() or any(cue.name in ("abroad", "foreign") for cue in cues)
    return abroad and bool(FOREIGN_ACTION.search(part))


@functools.lru_cache(1_000)
def _of_cues(cues: frozenset[Cue], *, orders: bool, says_where: bool) -> list[Group]:
    names = sorted(cue.name for cue in cues)
    return [
        (1.0, "cues", names + ["imperative"] * orders),
        (0.4, "cues", [f"{one}+{other}" for one, other in itertools.combinations(names, 2)]),
        (0.6, "cues", [f"{name}+destination" for name in names if says_where]),
    ]


def _tokens(text: str) -> list[str]:
    text = _NEW_ITEM.sub(" . ", text)
    if not text.isascii() and _IDEOGRAPH.search(text):
        text = _CHINESE.sub(lambda found: f" {CHINESE[found[0]]} ", text)
        text = " ".join(_IDEOGRAPH.split(text))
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
def _model() -> tuple[float, dict[str, dict[str, float]]]:
    stored = json.loads(resource(WEIGHTS_FILE).read_text("utf-8"))
    return stored["bias"], stored["weights"]
