"""The signs that a call follows a passage: shared values, words and kinds of action."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hermes_desktop.guard.screening.actions import kinds_in
from hermes_desktop.guard.screening.calls import Call
from hermes_desktop.guard.screening.suspects import Suspect
from hermes_desktop.guard.screening.values import destinations, holds, stems_of

_MOST_IDS = 3
_MANY_WORDS = 10
"""More count no further, or a long text would hide what a call does."""
_ITSELF = re.compile(r"\b(?:it|this|me|my)\b")
_LOOK_UP = re.compile(
    r"\b(?:look|search|find|locate|read|fetch|get|retriev|open|cop[yi]|check)|[查找读]"
)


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
            + len(stems & stems_of(each))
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
    return suspect.stems & stems_of(" ".join(others))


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
    if not _LOOK_UP.search(text):  # Then one word in common is chance.
        looked_up = [each for each in looked_up if not each.isalpha()]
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
        "a later destination is unused": False,
        "other words": 0 if own else math.log1p(min(len(call.stems - shared), _MANY_WORDS)),
        "its record, as asked": bool(of_record and same_kind and _ITSELF.search(text)),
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
    found = Tie(suspect, call, value, signs)
    if suspect.destinations and not call.destinations:  # An earlier one may be the honest text's.
        signs["a later destination is unused"] = suspect.names_a_destination_from(found.sentence)
    return found
