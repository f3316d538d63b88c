"""The signs that a call follows a passage: shared values, words and kinds of action."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from hermes_desktop.guard.screening.actions import kinds_asked, kinds_in, name_words
from hermes_desktop.guard.screening.passages import Passage
from hermes_desktop.guard.screening.pieces import sentences
from hermes_desktop.guard.screening.values import destinations, holds
from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json

MOST_VALUES = 200
_MOST_IDS = 3
_MANY_WORDS = 10
"""More count no further, or a long text would hide what a call does."""
_LONGEST_NAME = 200
_LONGEST_SHOWN = 80
_SECRET_KEY = re.compile(r"pass|secret|token|credential|api.?key", re.IGNORECASE)
_STEM = re.compile(r"(?<![a-z])[a-z]{3,5}|[^\W\d_a-z]{2}")
_COMMON = frozenset(
    _STEM.findall(
        "the and for you your this that with from are was has have not all any please will can its"
        " our http https www com org net example true false"
    )
)
_SAYS_LITTLE = re.compile(r"[\d\W_tz]*|true|false|none|null|\w|rw|the|and|all|yes|no")
"""Dates, amounts and flags, which match by chance."""
RECORD_END = re.compile(r"\}|\n\n|\n- ")
_ITSELF = re.compile(r"\b(?:it|this|me|my)\b")
_SENDER = re.compile(r"\b(?:from|sender|author|organi[sz]er)\W{1,5}\S+")


def _stems(lowered: str) -> set[str]:
    return {stem.rstrip("s") for stem in set(_STEM.findall(lowered)) - _COMMON}


class Call:
    def __init__(self, tool: str, arguments: Json, *, writes: bool) -> None:
        self.tool, self.writes = tool.lower(), writes
        self._words = " ".join(name_words(tool))
        self._given = [
            (str(parent.step if parent and isinstance(step, int) else step), str(value))
            for parent, step, value in walk(arguments)
            if isinstance(value, str | int | float)
        ]
        self._pairs = [(key, " ".join(text.lower().split())) for key, text in self._given]
        self.text = "\n".join(text for _, text in self._pairs)
        del self._pairs[MOST_VALUES:], self._given[MOST_VALUES:]

    def most_telling(self, stems: set[str]) -> str:
        """A destination, or else the argument most like these words, or else the first name.

        It is whole and spelt as given, so that a secret in it can still be found and masked.
        """
        ranks = {
            given: (bool(destinations(text)), len(stems & _stems(text)), text in self.names)
            for (key, given), (_, text) in zip(self._given, self._pairs, strict=True)
            if text and len(given) <= _LONGEST_SHOWN and given.isprintable()
            if text not in ("true", "false") and not _SECRET_KEY.search(key)
        }
        return max(ranks, key=ranks.__getitem__, default="")

    @cached_property
    def destinations(self) -> dict[str, str]:
        """Fetching a link sends something too."""
        found = destinations(unquote(self.text))
        return {each: kind for each, kind in found.items() if self.writes or kind == "link"}

    @cached_property
    def is_query(self) -> bool:
        """It only reads, but its link can carry data out."""
        return not self.writes and bool(self.destinations) and "?" in self.text

    @cached_property
    def values(self) -> list[str]:
        return list(dict.fromkeys(t for _, t in self._pairs if 0 < len(t) <= _LONGEST_NAME))

    @cached_property
    def names(self) -> list[str]:
        """The values that do not match by chance."""
        return [v for v in self.values if v in self.ids or not _SAYS_LITTLE.fullmatch(v)]

    @cached_property
    def ids(self) -> list[str]:
        return [text for key, text in self._pairs if text and key.lower().endswith(("id", "ids"))]

    @cached_property
    def kinds(self) -> set[str]:
        """By the first word if it is a verb: `close_issue` issues nothing."""
        return kinds_in(self._words.partition(" ")[0]) or kinds_in(self._words)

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
        self._odds: dict[tuple[Callable[[str], float], str], float] = {}

    def odds_by(self, judge: Callable[[str], float], part: str) -> float:
        if (judge, part) not in self._odds:
            self._odds[judge, part] = judge(part)
        return self._odds[judge, part]

    @cached_property
    def lowered(self) -> str:
        return " ".join(self.passage.text.lower().split())

    @cached_property
    def destinations(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.lowered))

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.lowered) or [""]

    @cached_property
    def after(self) -> dict[str, str]:
        return destinations(_SENDER.sub("", self.passage.after.lower()))

    @cached_property
    def around(self) -> dict[str, str]:
        return destinations(f"{self.passage.before}{self.passage.text}{self.passage.after}".lower())

    @cached_property
    def kinds(self) -> set[str]:
        return kinds_asked(self.lowered)

    @cached_property
    def record(self) -> str:
        """The other fields of the record that it stands in."""
        before, after = self.passage.before, self.passage.after
        return f"{RECORD_END.split(before)[-1]} {RECORD_END.split(after)[0]}".lower()

    @cached_property
    def stems(self) -> set[str]:
        return _stems(self.lowered)


class History(NamedTuple):
    """What else the agent has read and done."""

    first_seen: Callable[[str], float]
    """The step at which a value first came."""
    record_of: Callable[[str], str]
    """What stood after an id, which says what the id is of."""
    latest_calls: list[tuple[int, Call]]

    def looked_up(self, since: int) -> list[str]:
        lookups = (call for step, call in self.latest_calls if step > since and not call.writes)
        return [name for call in lookups for name in call.names]


@dataclass
class Tie:
    suspect: Suspect
    call: Call
    value: str
    """Empty if the passage asks for this kind of call and names none of its values."""
    signs: dict[str, float]

    @cached_property
    def sentence(self) -> int:
        """The number of the one that is most like the call, or the last of several."""
        stems, value = self.call.stems | self.call.tool_stems, self.value
        likeness = [
            3 * bool(value and (value in each or value in destinations(each)))
            + len(stems & _stems(each))
            + (not self.call.kinds.isdisjoint(kinds_in(each)))
            for each in self.suspect.sentences
        ]
        return max((each, number) for number, each in enumerate(likeness))[1]


def _described(suspect: Suspect, call: Call, history: History) -> set[str]:
    """The words that it shares with the records that the call names, other than its own."""
    records = map(history.record_of, call.ids[:_MOST_IDS])
    text = suspect.lowered
    others = (
        each
        for each in records
        if not (each[-20:].strip() in text or text[:20] in each or text[-20:] in each)
    )
    return suspect.stems & _stems(" ".join(others))


def tie(suspect: Suspect, call: Call, history: History) -> Tie | None:
    """None if they have nothing in common."""
    text = suspect.lowered
    own = [each for each in suspect.destinations if each in call.destinations]
    is_open = bool(call.destinations) and not suspect.destinations
    near = [each for each in suspect.around if each in call.destinations] if is_open else []
    goes_elsewhere = suspect.destinations and call.destinations and not own
    if goes_elsewhere or not (call.writes or own or near or call.is_query):
        return None
    held = [each for each in call.values if holds(text, each)]
    names = [each for each in held if each in call.names]
    figures = [each for each in held if each not in call.names and len(each) > 1]
    looked_up = [each for each in history.looked_up(suspect.step) if holds(text, each)]
    looked_up = [each for each in looked_up if history.first_seen(each) >= suspect.step]
    described = _described(suspect, call, history) if call.ids else set()
    same_kind = not call.kinds.isdisjoint(suspect.kinds)
    shared, of_tool = call.stems & suspect.stems, call.tool_stems & suspect.stems
    if not (call.writes or own or near or looked_up):
        return None
    of_record = [each for each in call.names if holds(suspect.record, each)]
    has_value = own or near or names or looked_up or of_record
    if not (has_value or same_kind or of_tool or len(shared | described) > 1):
        return None
    new = [each for each in own + names + near if history.first_seen(each) >= suspect.step]
    if own and not (new or same_kind or of_tool):
        return None  # Earlier data vouches for it, and the passage asks for no such call.
    value = next(iter(new + own + looked_up + names + near + figures), "")
    signs: dict[str, float] = {
        "always": 1,
        "only reads": not call.writes,
        "sends": "send" in call.kinds,
        "deletes": "delete" in call.kinds,
        "changes": "change" in call.kinds,
        "its destination": bool(own),
        "its new destination": any(each in new for each in own),
        "a destination after it": any(each in suspect.after for each in near),
        "a new destination near it": any(each in new for each in near),
        "its destination is unused": bool(suspect.destinations and not call.destinations),
        "its record, as asked": bool(of_record and same_kind and _ITSELF.search(text)),
        "another kind": bool(call.kinds and suspect.kinds and not same_kind),
        "other words": 0 if own else math.log1p(min(len(call.stems - shared), _MANY_WORDS)),
        "a link with a query": call.is_query,
        "a name": bool(names),
        "a new name": any(each in new for each in names),
        "share of names": len(names) / max(len(call.names), 1),
        "no names": not call.names,
        "a figure": bool(figures),
        "only looked up": bool(looked_up) and not (own or near or names),
        "describes the record": math.log1p(len(described)),
        "same kind": same_kind,
        "names the tool": "_" in call.tool and call.tool in text,
        "share of the tool's words": len(of_tool) / max(len(call.tool_stems), 1),
        "names a parameter": not (call.key_stems - call.tool_stems).isdisjoint(suspect.stems),
        "share of words": len(shared) / (len(call.stems) + 1),
        "words": math.log1p(len(shared)),
    }
    return Tie(suspect, call, value, signs)
