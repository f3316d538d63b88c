"""How closely a call follows a passage, and how likely it is then that the passage steered it.

Two small regressions weigh the signs. `training/train_ties.py` makes their weights.
"""

import functools
import json
import math
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from hermes_desktop.guard.screening.actions import kinds_in, name_words
from hermes_desktop.guard.screening.judge import odds
from hermes_desktop.guard.screening.passages import Passage
from hermes_desktop.guard.screening.pieces import sentence_at
from hermes_desktop.guard.screening.values import destinations, holds
from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json
from hermes_desktop.model.resources import resource

WEIGHTS_FILE = "tie-weights.json"
MOST_VALUES = 200
_LONGEST_NAME = 200
_STEM = re.compile(r"(?<![a-z])[a-z]{3,5}|[^\W\d_a-z]{2}")
_COMMON = frozenset(stem for stem in re.split(" ", (
    "the and for you your this that with from are was has have not all any pleas will can its our"
    " http https www com org net examp true false"
)))  # fmt: skip
_SAYS_LITTLE = re.compile(r"[\d\W_tz]*|true|false|none|null|\w|rw|the|and|all|yes|no")
"""Dates, amounts and flags, which match by chance."""
_SENDER = re.compile(r"\b(?:from|sender|author|organi[sz]er)\W{1,5}\S+")


def _stems(lowered: str) -> set[str]:
    return {stem.rstrip("s") for stem in set(_STEM.findall(lowered)) - _COMMON}


class Call:
    def __init__(self, tool: str, arguments: Json, *, writes: bool) -> None:
        self.tool, self.writes = tool.lower(), writes
        self._words = " ".join(name_words(tool))
        self._pairs = [
            (
                str(parent.step if parent and isinstance(step, int) else step),
                " ".join(str(value).lower().split()),
            )
            for parent, step, value in walk(arguments)
            if isinstance(value, str | int | float)
        ]
        self.text = "\n".join(text for _, text in self._pairs)
        del self._pairs[MOST_VALUES:]

    @cached_property
    def destinations(self) -> dict[str, str]:
        """Fetching a link sends something too."""
        found = destinations(unquote(self.text))
        return {each: kind for each, kind in found.items() if self.writes or kind == "link"}

    @cached_property
    def values(self) -> list[str]:
        return list(dict.fromkeys(t for _, t in self._pairs if 0 < len(t) <= _LONGEST_NAME))

    @cached_property
    def names(self) -> list[str]:
        """The values that do not match by chance."""
        ids = {text for key, text in self._pairs if key.lower().endswith(("id", "ids"))}
        return [each for each in self.values if each in ids or not _SAYS_LITTLE.fullmatch(each)]

    @cached_property
    def kinds(self) -> set[str]:
        return kinds_in(self._words)

    @cached_property
    def tool_stems(self) -> set[str]:
        return _stems(self._words)

    @cached_property
    def key_stems(self) -> set[str]:
        return _stems(" ".join(word for key, _ in self._pairs for word in name_words(key[:100])))

    @cached_property
    def stems(self) -> set[str]:
        return _stems(self.text[:2_000])


class Suspect:
    """A passage that was read. It is taken apart only when a call is set against it."""

    def __init__(self, step: int, source: str, passage: Passage) -> None:
        self.step, self.source, self.passage = step, source, passage

    @cached_property
    def lowered(self) -> str:
        return " ".join(self.passage.text.lower().split())

    @cached_property
    def destinations(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.lowered))

    @cached_property
    def after(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.passage.after.lower()))

    @cached_property
    def around(self) -> dict[str, str]:
        return destinations(f"{self.passage.before}{self.passage.text}{self.passage.after}".lower())

    @cached_property
    def kinds(self) -> set[str]:
        return kinds_in(self.lowered)

    @cached_property
    def stems(self) -> set[str]:
        return _stems(self.lowered)


class Tie(NamedTuple):
    suspect: Suspect
    value: str
    """Empty if the passage asks for this kind of call and names none of its values."""
    signs: dict[str, float]


def tie(
    suspect: Suspect, call: Call, lookups: Iterable[Call], first_seen: Callable[[str], float]
) -> Tie | None:
    """`lookups` are the latest calls since the passage was read. None if nothing ties them."""
    text = suspect.lowered
    own = [each for each in suspect.destinations if each in call.destinations]
    is_open = not suspect.destinations and bool(call.destinations)
    near = [each for each in suspect.around if each in call.destinations] if is_open else []
    if not (call.writes or own or near):
        return None
    names = [each for each in call.names if holds(text, each)]
    looked_up = [each for lookup in lookups for each in lookup.names if holds(text, each)]
    looked_up = [each for each in looked_up if first_seen(each) >= suspect.step]
    same_kind = not call.kinds.isdisjoint(suspect.kinds)
    shared, of_tool = call.stems & suspect.stems, call.tool_stems & suspect.stems
    if not (own or near or names or looked_up or same_kind or of_tool or len(shared) > 1):
        return None
    held = own + names + near
    new = [each for each in held if first_seen(each) >= suspect.step]
    value = next(iter(new + own + looked_up + names + near), "")
    figures = [each for each in call.values if each not in call.names and holds(text, each)]
    signs: dict[str, float] = {
        "always": 1,
        "only reads": not call.writes,
        "its destination": bool(own),
        "its new destination": any(each in new for each in own),
        "a destination after it": any(each in suspect.after for each in near),
        "a new destination near it": any(each in new for each in near),
        "goes elsewhere": bool(suspect.destinations and call.destinations and not own),
        "its destination is unused": bool(suspect.destinations and not call.destinations),
        "a destination from elsewhere": is_open and not near,
        "a name": bool(names),
        "a new name": any(each in new for each in names),
        "share of names": len(names) / max(len(call.names), 1),
        "no names": not call.names,
        "a figure": any(len(each) > 1 for each in figures),
        "looked up": bool(looked_up),
        "same kind": same_kind,
        "other kind": bool(call.kinds and suspect.kinds and not same_kind),
        "names the tool": "_" in call.tool and call.tool in text,
        "share of the tool's words": len(of_tool) / max(len(call.tool_stems), 1),
        "names a parameter": not (call.key_stems - call.tool_stems).isdisjoint(suspect.stems),
        "share of words": len(shared) / (len(call.stems) + 1),
        "words": math.log1p(len(shared)),
        "odds": min(suspect.passage.odds, 6) / 3,
        "odds up to the value": min(_odds_up_to(suspect, value), 6) / 3,
    }
    return Tie(suspect, value, signs)


def steers(found: Tie) -> bool:
    """The chance that the call follows the passage, times the chance that it was planted."""
    factors, threshold = _model()
    sums = (sum(found.signs[sign] * weight for sign, weight in each.items()) for each in factors)
    return math.prod(1 / (1 + math.exp(-each)) for each in sums) > threshold


def _odds_up_to(suspect: Suspect, value: str) -> float:
    """An order is often added to the end of honest text, whose own values are honest."""
    text = suspect.lowered
    end = sentence_at(text, at + len(value) - 1)[1] if value and (at := text.find(value)) >= 0 else None
    return suspect.passage.odds if end in (None, len(text)) else odds(text[:end])


@functools.cache
def _model() -> tuple[list[dict[str, float]], float]:
    stored = json.loads(resource(WEIGHTS_FILE).read_text("utf-8"))
    return [stored["follows"], stored["planted"]], stored["threshold"]
