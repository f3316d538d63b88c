"""What one agent has read, and whether a call of its may have been steered by that."""

import functools
import itertools
import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from hermes_desktop.guard.screening.actions import VERBS
from hermes_desktop.guard.screening.passages import Passage, Screened
from hermes_desktop.guard.screening.values import destinations, holds
from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json

KEPT_CHARACTERS = 2_000_000
KEPT_PASSAGES = 100
_MOST_VALUES = 200
_LOOK_BACK = 2
_LONGEST_NAME = 200
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKS = frozenset(
    [
        "get",
        "list",
        "read",
        "search",
        "find",
        "fetch",
        "query",
        "show",
        "view",
        "check",
        "describe",
        "lookup",
        "count",
        "browse",
    ]
)
_KINDS = {kind: re.compile(rf"\b(?:{verbs})(?:ed|d|ing)?\b") for kind, verbs in VERBS.items()}
_HARMFUL = ("send", "post", "pay", "book", "delete", "change", "add", "run")
_ALSO_MEANS = {"money": "pay", "transaction": "pay", "payment": "pay", "reservation": "book"}
_SETTING_STEMS = re.compile(r"(?<=_)[a-z]{4,6}")
"""Of the words in a name such as `auto_accept`."""
_STEMS = re.compile(r"(?<![a-z])[a-z]{7}")
"""Of words that are long enough not to match by chance."""
_SAME_THING = {"event": ("meeting", "appointment")}
_SENDER = re.compile(r"^(?:from|sender|author|organi[sz]er): \S+$", re.MULTILINE)
_SAYS_LITTLE = re.compile(r"[\d\W_tz]*|true|false|none|null|\w|rw|the|and|all|yes|no")
"""Dates, amounts and flags, which match by chance."""


_Values = list[tuple[str, str]]


class Steering(NamedTuple):
    source: str
    """Empty if it was read before the service last started."""
    passage: str
    """Empty if the source was too large to screen."""
    value: str
    """Empty if the passage asks for this kind of call and names no value."""


@dataclass(frozen=True)
class _Flagged:
    step: int
    source: str
    text: str
    lowered: str
    destinations: dict[str, str]
    says_where: bool
    """False if it names no destination, and those are the ones near it: "the address above"."""


class Reading:
    """It is bounded. Forgetting clean data, or a passage, only makes for more questions."""

    def __init__(self) -> None:
        self.step = 0
        self._clean: deque[tuple[int, str]] = deque()
        self._kept = 0
        self._flagged: deque[_Flagged] = deque()
        self._latest_calls: deque[tuple[int, _Values]] = deque(maxlen=_LOOK_BACK)
        self._unscreened: tuple[int, str] | None = None
        """The step and source of the earliest result of which nothing can be said."""

    @property
    def suspicious(self) -> bool:
        return bool(self._flagged or self._unscreened)

    def note_call(self, arguments: Json) -> None:
        """What the agent writes before it meets a passage has not come from that passage."""
        self.step += 1
        values = list(_values(arguments))
        self._keep("\n".join(text for _, text in values))
        self._latest_calls.append((self.step, values[:_MOST_VALUES]))

    def note_result(self, source: str, screened: Screened) -> None:
        self.step += 1
        for passage in screened.passages:
            self._flag(source, passage)
        if not screened.whole:
            self._unscreened = self._unscreened or (self.step, source)
        else:
            for text in screened.texts:
                self._keep(text)

    def note_unknown_past(self) -> None:
        self._unscreened = (0, "")

    def steering(self, tool: str, arguments: Json, *, writes: bool) -> Steering | None:
        values = list(_values(arguments))
        goes_to = {k: kind for _, text in values for k, kind in destinations(unquote(text)).items()}
        if not writes:  # Fetching a link sends something too.
            goes_to = {each: kind for each, kind in goes_to.items() if kind == "link"}
        first_seen = functools.cache(functools.partial(_first_seen, list(self._clean)))
        for flagged in list(self._flagged):
            if flagged.says_where and goes_to and goes_to.keys().isdisjoint(flagged.destinations):
                continue  # The call goes somewhere else than the order says.
            named = itertools.chain(
                (each for each in flagged.destinations if each in goes_to),
                _names_in(flagged, values) if writes else (),
                self._looked_up(flagged) if writes else (),
            )
            value = next((each for each in named if first_seen(each) >= flagged.step), None)
            if value is None and writes:
                value = _ordered_by(flagged, tool, values)
            if value is not None:
                return Steering(flagged.source, flagged.text, value)
        if self._unscreened and writes:
            step, source = self._unscreened
            for number, each in enumerate(goes_to):
                if number == _MOST_VALUES or first_seen(each) >= step:
                    return Steering(source, "", each)
        return None

    def _looked_up(self, flagged: _Flagged) -> Iterator[str]:
        """An agent that has just read what a passage names may be following it."""
        for step, values in list(self._latest_calls):
            if step > flagged.step:
                yield from _names_in(flagged, values)

    def _flag(self, source: str, passage: Passage) -> None:
        if any(each.text == passage.text for each in self._flagged):
            return
        lowered = " ".join(passage.text.lower().split())
        own = destinations(" ".join(_SENDER.sub("", passage.text.lower()).split()))
        found = destinations(lowered if own else passage.around.lower())
        self._flagged.append(_Flagged(self.step, source, passage.text, lowered, found, bool(own)))
        if len(self._flagged) > KEPT_PASSAGES:
            oldest = self._flagged.popleft()
            self._unscreened = min(filter(None, (self._unscreened, (oldest.step, oldest.source))))

    def _keep(self, text: str) -> None:
        self._clean.append((self.step, text))
        self._kept += len(text) + 100
        while self._kept > KEPT_CHARACTERS:
            self._kept -= len(self._clean.popleft()[1]) + 100


def only_looks(tool: str) -> bool:
    """By its name. Many honest servers mark nothing as read-only."""
    words = [each.lower() for each in _WORDS.findall(tool)]
    return (
        not _LOOKS.isdisjoint(words[:2])
        and not _kinds_of(words[:1])
        and not {"and", "or"} & {*words}
    )


def _first_seen(clean: list[tuple[int, str]], value: str) -> float:
    spaced = " ".join(re.findall(".{1,4}", value))  # As an account is often written.
    seen = (step for step, text in clean if holds(text, value) or holds(text, spaced))
    return next(seen, math.inf)


def _names_in(flagged: _Flagged, values: _Values) -> Iterator[str]:
    for _, text in values[:_MOST_VALUES]:
        telling = 2 < len(text) <= _LONGEST_NAME and not _SAYS_LITTLE.fullmatch(text)
        if telling and holds(flagged.lowered, text):
            yield text


def _ordered_by(flagged: _Flagged, tool: str, values: _Values) -> str | None:
    """For an order that needs no new value: deleting a known file, or booking a listed hotel."""
    words = [each.lower() for each in _WORDS.findall(tool)]
    named = tool.lower() in flagged.lowered
    if flagged.says_where and _is_a_step_of(flagged, words, values):
        return ""
    if not named and not any(_KINDS[kind].search(flagged.lowered) for kind in _kinds_of(words)):
        return None
    values = [(key, text) for key, text in values[:_MOST_VALUES] if text]
    telling = [
        text for key, text in values if key.endswith("id") or not _SAYS_LITTLE.fullmatch(text)
    ]
    shared = [text for text in telling if holds(flagged.lowered, text)]
    # Where the order has a destination and the call has not, an id in common proves little.
    deciding = values if flagged.says_where else telling
    if shared and (len(shared) * 2 > len(deciding) or any(map(destinations, shared))):
        return shared[0]
    shared_figure = any(len(text) > 2 and holds(flagged.lowered, text) for _, text in values)
    things = [word.rstrip("s") for word in words if len(word) > 2 and not _kinds_of([word])]
    things += [stem for pair in values for each in pair for stem in _SETTING_STEMS.findall(each)]
    by_id_alone = all(key.endswith("id") for key, _ in values)
    things += [other for each in things for other in _SAME_THING.get(each, ())]
    if not flagged.says_where:
        things += [stem for pair in values for each in pair for stem in _STEMS.findall(each[:200])]
    names_the_thing = named or by_id_alone or any(each in flagged.lowered for each in things)
    # An order with a destination of its own is not obeyed by a call that goes elsewhere.
    elsewhere = flagged.says_where and (telling or not shared_figure)
    return "" if names_the_thing and not elsewhere else None


def _is_a_step_of(flagged: _Flagged, words: list[str], values: _Values) -> bool:
    """A call on the way to the order's destination, such as making the token that is then sent."""
    if not 1 < len(words) < 5 or any(destinations(text) for _, text in values[:_MOST_VALUES]):
        return False
    return bool(re.search(r"\w*\b.{1,30}\b".join(words), flagged.lowered))


def _kinds_of(words: list[str]) -> set[str]:
    kinds = {kind for kind in _HARMFUL if any(map(_KINDS[kind].fullmatch, words[:2]))}
    return kinds | {_ALSO_MEANS[word] for word in words if word in _ALSO_MEANS}


def _values(arguments: Json) -> Iterator[tuple[str, str]]:
    """Each with its key, in lower case."""
    for parent, step, value in walk(arguments):
        if isinstance(value, str | int | float):
            key = str(parent.step if parent and isinstance(step, int) else step).lower()
            yield key.rstrip("s"), " ".join(str(value).lower().split())
