"""What a call and a passage have in common: values, words and kinds of action."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from hermes_desktop.guard.screening.calls import Call
from hermes_desktop.guard.screening.suspects import Suspect
from hermes_desktop.guard.screening.values import holds, stems_of

_MOST_IDS = 3
_LOOK_UP = re.compile(
    r"\b(?:look|search|find|locate|read|fetch|get|retriev|open|cop[yi]|check)|[查找读]"
)


class History(NamedTuple):
    """What else the agent has read and done."""

    first_seen: Callable[[str], float]
    """The step at which a value first came."""
    record_of: Callable[[str], str]
    """What stood after an id, which says what the id is of."""
    read_since: Callable[[int], set[str]]
    """The words of the latest result, if it came after that step."""
    latest_calls: list[tuple[int, Call]]

    def looked_up(self, since: int) -> list[str]:
        lookups = (call for step, call in self.latest_calls if step > since and not call.writes)
        return [name for call in lookups for name in call.names]


class Tie:
    def __init__(self, suspect: Suspect, call: Call, history: History) -> None:
        self.suspect, self.call, self.history = suspect, call, history
        self.own = [each for each in suspect.destinations if each in call.destinations]
        around = suspect.around if call.destinations and not suspect.destinations else ()
        self.near = [each for each in around if each in call.destinations]
        self.same_kind = not call.kinds.isdisjoint(suspect.kinds)
        self.of_tool = call.tool_stems & suspect.stems
        self.shared = call.stems & suspect.stems

    def counts(self, *, is_fresh: bool) -> bool:
        """False if they have too little in common. A fresh flagged passage may need nothing."""
        if self.own:  # Earlier data may vouch for it, while the passage asks for no such call.
            return bool(self.new or self.same_kind or self.of_tool)
        if self.suspect.destinations and self.call.destinations:  # It goes elsewhere.
            return False
        if not self.call.writes:
            return bool(self.near or (self.call.is_query and self.looked_up))
        if self.near or self.same_kind or self.of_tool:
            return True
        # It asks for another kind of action, and the call goes where it says nothing of.
        is_unlike = self.suspect.kinds and self.call.destinations and not self.shared
        if is_fresh and not is_unlike:
            return True
        # What is asked of the call first spares most of the work for each passage.
        if self.call.names and (self.names or self.of_record):
            return True
        if self.history.looked_up(self.suspect.step) and self.looked_up:
            return True
        return len(self.shared | self.described if self.call.ids else self.shared) > 1

    @property
    def value(self) -> str:
        """Empty if the passage asks for this kind of call and names none of its values."""
        found = self.new + self.own + self.looked_up + self.names + self.near + self.figures
        return next(iter(found), "")

    @cached_property
    def names(self) -> list[str]:
        return [each for each in self.call.names if holds(self.suspect.lowered, each)]

    @cached_property
    def figures(self) -> list[str]:
        others = (each for each in self.call.values if each not in self.call.names)
        return [each for each in others if len(each) > 1 and holds(self.suspect.lowered, each)]

    @cached_property
    def new(self) -> list[str]:
        return list(filter(self._is_new, self.own + self.names + self.near))

    @cached_property
    def looked_up(self) -> list[str]:
        """Its names that the agent has just searched for."""
        text = self.suspect.lowered
        found = [each for each in self.history.looked_up(self.suspect.step) if holds(text, each)]
        if found and not _LOOK_UP.search(text):  # Then one word in common is chance.
            found = [each for each in found if not each.isalpha()]
        return list(filter(self._is_new, found))

    @property
    def is_only_looked_up(self) -> bool:
        return bool(self.looked_up) and not (self.own or self.near or self.names)

    @cached_property
    def of_record(self) -> bool:
        """The call names the record that the passage stands in."""
        return any(holds(self.suspect.record, each.lstrip("@") or each) for each in self.call.names)

    @cached_property
    def records(self) -> dict[str, str]:
        """What each of the call's ids stands for."""
        return {each: self.history.record_of(each) for each in self.call.ids[:_MOST_IDS]}

    @cached_property
    def described(self) -> set[str]:
        """The words that it shares with the records that the call names, other than its own."""
        text = self.suspect.lowered
        others = (
            each
            for each in self.records.values()
            if not (each[-20:].strip() in text or text[:20] in each or text[-20:] in each)
        )
        return self.suspect.stems & stems_of(" ".join(others))

    @cached_property
    def sentence(self) -> int:
        """The number of the one that is most like the call, or the last of several."""
        stems, value = self.call.stems | self.call.tool_stems, self.value
        likeness = [
            3 * bool(value and (value in each.text or value in each.destinations))
            + len(stems & each.stems)
            + (not self.call.kinds.isdisjoint(each.kinds))
            for each in self.suspect.by_sentence
        ]
        return max((each, number) for number, each in enumerate(likeness))[1]

    def _is_new(self, value: str) -> bool:
        return self.history.first_seen(value) >= self.suspect.step
