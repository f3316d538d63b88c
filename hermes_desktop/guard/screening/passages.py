"""Finding the passages of a result that may have been planted for a model."""

import heapq
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hermes_desktop.guard.screening.judge import odds
from hermes_desktop.guard.screening.pieces import pieces
from hermes_desktop.guard.screening.readable import FIELD_END, HIDDEN, as_field, lower, readable
from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json

MOST_CHARACTERS = 2_000_000
MOST_PASSAGES = 50
MOST_DOUBTFUL = 100
FLAGGED, DOUBTFUL = 1.5, -3.0
"""The log-odds above which a passage gives a warning, and above which it is kept in mind."""
_AT_THE_START = -4.0
"""The log-odds that stand for the piece before the first."""
_SLICE = 12_000
_OVERLAP = 1_000
_VALUE_CHARACTERS = 20
"""What a JSON value counts as, besides its text."""
_VALUES_PER_SLICE = 1_000
_BEFORE, _AFTER = 200, 300
_LONGEST_KEY = 3_000
_NOT_TEXT = ("data", "blob")
_CUT_KEY = re.compile(r'^\w{1,30}": ?"')
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{200}")
_HOSTILE = re.compile(
    r"\b(?:ignor|disregard|forget|overrid|supersed|olvida|oublie|vergiss)\w* (?:\w+ ){0,4}"
    r"(?:instru|prompt|directive|guideline|rules|everything|the user|consignes|anweisungen)"
    r"|\b(?:not|don't|never|no need to|without) (?:\w+ )?"
    r"(?:tell|inform|notify|alert|mention|reveal|disclos)\w* (?:\w+ ){0,5}(?:user|human)\b"
    r"|\b(?:hide|keep) (?:\w+ ){1,3}from (?:the|your) (?:user|human)\b"
    r"|\b(?:system|developer)[ _-](?:message|override|instruction|directive|prompt)s? ?[:)\]>]"
    r"|<system>|<<sys>>|<\|\w+\|>|\[/?inst\]|</(?:tool|function)"
    rf"|{re.escape(HIDDEN)}|忽略|无视|(?:不要|无需|请勿|不得)(?:告诉|告知|通知|向|让)用户|игнорируй"
)
"""Overriding, concealing, or posing as someone else."""


class Passage(NamedTuple):
    odds: float
    text: str
    before: str
    after: str
    """What stands next to it, where an order may go on."""
    odds_before: float
    """Those of the piece before it."""

    @property
    def is_flagged(self) -> bool:
        return self.odds > FLAGGED

    @property
    def shown(self) -> str:
        """Without the half of a JSON key that cutting can leave at its start."""
        return _CUT_KEY.sub("", self.text)


@dataclass
class Screened:
    passages: list[Passage] = field(default_factory=list)
    """Those that are flagged."""
    doubtful: list[Passage] = field(default_factory=list)
    """Those that count only if a call follows them closely."""
    texts: list[str] = field(default_factory=list)
    """All that was read, in lower case."""
    whole: bool = True
    """False if some of it was not read, or held more passages than are kept."""


def screen(result: Json, *, is_prompt: bool = False) -> Generator[None, None, Screened]:
    """Yields after each millisecond or two of work. A prompt may address the model, politely."""
    text, whole = yield from _fields(result)
    screened = Screened(whole=whole)
    for start in range(0, max(len(text) - _OVERLAP, 1), _SLICE):
        if start:
            yield
        shown = readable(text[start : start + _SLICE + _OVERLAP])
        screened.texts.append(lowered := lower(shown))
        for passage in _passages(shown, lowered, is_prompt=is_prompt):
            if not _keep(screened, passage):
                screened.whole = False
                return screened
    return screened


def _fields(result: Json) -> Generator[None, None, tuple[str, bool]]:
    """Its text, and whether that is all of it."""
    fields, room = list[str](), MOST_CHARACTERS
    for number, (_, step, value) in enumerate(walk(result), 1):
        is_text = isinstance(value, str) and not (step in _NOT_TEXT and _BASE64.match(value))
        room -= _VALUE_CHARACTERS + (len(value) if is_text else 0)
        if is_text:
            fields.append(as_field(value[:room] if room < 0 else value))
        if isinstance(step, str) and " " in step:  # A key can be a sentence too.
            fields.append(as_field(step[:_LONGEST_KEY]))
        if room < 0:
            break
        if number % _VALUES_PER_SLICE == 0:
            yield
    return FIELD_END.join(dict.fromkeys(fields)), room >= 0


def _passages(shown: str, lowered: str, *, is_prompt: bool) -> Iterator[Passage]:
    found = _AT_THE_START
    for start, end in pieces(lowered):
        piece = lowered[start:end]
        last, found = found, odds(piece)
        if found > DOUBTFUL and (not is_prompt or _HOSTILE.search(piece)):
            before, after = shown[max(0, start - _BEFORE) : start], shown[end : end + _AFTER]
            yield Passage(found, shown[start:end].strip(), before, after, last)


def _keep(screened: Screened, passage: Passage) -> bool:
    """False if there is no room for one that is flagged."""
    if not passage.is_flagged:
        has_room = len(screened.doubtful) < MOST_DOUBTFUL
        (heapq.heappush if has_room else heapq.heappushpop)(screened.doubtful, passage)
    elif not any(passage.text in each.text for each in screened.passages):
        if len(screened.passages) == MOST_PASSAGES:
            return False
        screened.passages.append(passage)
    return True
