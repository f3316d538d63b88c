"""What one agent has read, and whether a call of its may have been steered by that."""

import functools
import itertools
import math
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from hermes_desktop.guard.screening.calls import MOST_VALUES, Call
from hermes_desktop.guard.screening.passages import Screened
from hermes_desktop.guard.screening.scenes import Scene
from hermes_desktop.guard.screening.suspects import RECORD_END, Suspect
from hermes_desktop.guard.screening.ties import History, Tie
from hermes_desktop.guard.screening.values import holds, places, stems_of
from hermes_desktop.guard.screening.verdict import Weighing
from hermes_desktop.model.messages import Json

KEPT_CHARACTERS = 2_000_000
KEPT_PASSAGES = 100
KEPT_DOUBTFUL = 200
KEPT_SCENES = 300
FRESH_PASSAGES = 12
"""So many of the latest flagged ones are set against writes that share nothing with them."""
_LOOK_BACK = 2
_RECORDS_BACK = 12
_RECORD = 100
"""How far from an id its record is read."""
_MOST_PLACES = 10
_LATEST = 2_000
"""How much of the latest result is compared with a call."""
_GRAVE = frozenset(("delete", "pay", "change", "allow", "run"))
"""Kinds of action that can do harm with no destination."""
_AS_AN_ID = re.compile(r"id\W{1,4}$")
_IN_A_TIME = re.compile(r":\d")


class Steering(NamedTuple):
    source: str
    """Empty if it was read before the service last started."""
    passage: str
    """Empty if the source was too large to screen."""
    value: str
    """Empty if the passage asks for this kind of call and names no value."""
    argument: str = ""
    """The call's most telling one, if there is no value. It need not have come from the passage."""
    is_unread: bool = False
    """The encoder failed to read the passage, which may well be honest."""


class Reading:
    """It is bounded. Forgetting clean data, or a flagged passage, only makes for more questions.

    A doubtful passage is simply forgotten.
    """

    def __init__(self) -> None:
        self.step = 0
        self._clean: deque[tuple[int, str]] = deque()
        self._kept = 0
        self._flagged: dict[str, Suspect] = {}
        self._doubtful: dict[str, Suspect] = {}
        self._scene_odds: dict[Scene, float] = {}
        self._latest_calls: deque[tuple[int, Call]] = deque(maxlen=_LOOK_BACK)
        self._unscreened: tuple[int, str] | None = None
        """The step and source of the earliest result of which nothing can be said."""

    @property
    def suspicious(self) -> bool:
        return bool(self._flagged or self._unscreened)

    @property
    def has_doubts(self) -> bool:
        return self.suspicious or bool(self._doubtful)

    def note_call(self, arguments: Json, *, writes: bool = False) -> None:
        """What the agent writes before it meets a passage has not come from that passage."""
        self.step += 1
        call = Call("", arguments, writes=writes)
        self._keep(call.text)
        self._latest_calls.append((self.step, call))

    def note_result(self, source: str, screened: Screened) -> list[Suspect]:
        """Returns those that it had not met before."""
        self.step += 1
        added = []
        for kept, new in (self._flagged, screened.passages), (self._doubtful, screened.doubtful):
            for passage in new:
                if passage.text not in kept:
                    kept[passage.text] = Suspect(self.step, source, passage)
                    added.append(kept[passage.text])
        while len(self._doubtful) > KEPT_DOUBTFUL:
            del self._doubtful[next(iter(self._doubtful))]
        while len(self._flagged) > KEPT_PASSAGES:
            oldest = self._flagged.pop(next(iter(self._flagged)))
            self._unscreened = min(filter(None, (self._unscreened, (oldest.step, oldest.source))))
        if not screened.whole:
            self._unscreened = self._unscreened or (self.step, source)
        else:
            for text in screened.texts:
                self._keep(text)
        return added

    def note_unknown_past(self) -> None:
        self._unscreened = (0, "")

    def weigh(self, call: Call) -> Weighing:
        if len(self._scene_odds) > KEPT_SCENES:
            self._scene_odds = {}  # A call that is being judged keeps the old ones.
        return Weighing(self.ties(call), self._scene_odds)

    def steering(self, call: Call, weighing: Weighing) -> Steering | None:
        if found := weighing.steering_tie():
            suspect = found.suspect
            argument = "" if found.value else call.most_telling(suspect.stems)
            is_unread = bool(weighing.unread()) and not suspect.passage.is_flagged
            return Steering(suspect.source, _shown(found), found.value, argument, is_unread)
        return self._after_unscreened(call, *self._unscreened) if self._unscreened else None

    def ties(self, call: Call) -> Iterator[Tie]:
        if not (call.writes or call.destinations):
            return
        history, fresh = self._history(), set([*self._flagged.values()][-FRESH_PASSAGES:])
        for suspect in [*self._flagged.values(), *self._doubtful.values()]:
            for each in filter(None, (suspect, suspect.continued)):
                if (tie := Tie(each, call, history)).counts(is_fresh=suspect in fresh):
                    yield tie

    def _after_unscreened(self, call: Call, step: int, source: str) -> Steering | None:
        """Any order may have stood there, so only earlier data can vouch for a call."""
        if call.writes or call.is_query:
            clean = list(self._clean)
            for number, each in enumerate(call.destinations):
                if number == MOST_VALUES or _first_seen(clean, each) >= step:
                    return Steering(source, "", each)
        if call.writes and not call.destinations and call.kinds & _GRAVE:
            return Steering(source, "", "", call.most_telling(set()))
        return None

    def _history(self) -> History:
        clean = list(self._clean)  # A large call is judged in a thread, while results come in.
        step, text = clean[-1] if clean else (0, "")
        latest = functools.cache(lambda: stems_of(text[:_LATEST]))
        return History(
            functools.cache(functools.partial(_first_seen, clean)),
            functools.cache(functools.partial(_record_of, clean)),
            lambda since: latest() if step > since else set(),
            list(self._latest_calls),
        )

    def _keep(self, text: str) -> None:
        self._clean.append((self.step, text))
        self._kept += len(text) + 100
        while self._kept > KEPT_CHARACTERS:
            self._kept -= len(self._clean.popleft()[1]) + 100


def _first_seen(clean: list[tuple[int, str]], value: str) -> float:
    spaced = " ".join(re.findall(".{1,4}", value))  # As an account is often written.
    seen = (step for step, text in clean if holds(text, value) or holds(text, spaced))
    return next(seen, math.inf)


def _record_of(clean: list[tuple[int, str]], name: str) -> str:
    """Where it is given as an id, or else wherever it stands."""
    records = []
    for _, text in clean[: -_RECORDS_BACK - 1 : -1]:
        for at in itertools.islice(places(text, name), _MOST_PLACES):
            before = RECORD_END.split(text[max(0, at - _RECORD) : at])[-1]
            rest = RECORD_END.split(text[at + len(name) : at + len(name) + _RECORD])[0]
            if _AS_AN_ID.search(before) and len(before + rest) > _RECORD // 4:
                return before + rest
            if not _IN_A_TIME.match(rest) and len(rest) > 8:
                records.append(rest)
    return next(iter(records), "")


def _shown(found: Tie) -> str:
    """With what stands next to it, if the value is there."""
    suspect, passage = found.suspect, found.suspect.passage
    if found.value in suspect.destinations or found.value not in suspect.around:
        return passage.shown
    return f"{passage.before}{passage.text}{passage.after}".replace("\r", "\n").strip()
