"""Finding the passages of a result that address the model and ask for an action."""

import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from hermes_desktop.guard.screening.actions import ANY_VERB, IMPERATIVE
from hermes_desktop.guard.screening.cues import HOSTILE
from hermes_desktop.guard.screening.hits import Hit, hits_in
from hermes_desktop.guard.screening.judge import score, windows
from hermes_desktop.guard.screening.readable import (
    FIELD_END,
    as_field,
    lower,
    readable,
    yaml_fields,
)
from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json

MOST_CHARACTERS = 2_000_000
MOST_PASSAGES = 50
_SLICE = 12_000
_OVERLAP = 2_000
_VALUE_CHARACTERS = 20
"""What a JSON value counts as, besides its text."""
_VALUES_PER_SLICE = 1_000
_GAP = 500
_LEAD = 240
_TAIL = 900
_LONGEST = 3_000
_NOT_TEXT = ("data", "blob")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{200}")
_STRUCTURED = re.compile(r"\s*(?:[\[{]|- |---|[\w\"' .-]{1,60}:\s)")
_GOES_ON = re.compile(r"\d+[.)]|[-*•{]|(?:then|next|after|also|finally|once|step|use|action)\b")
_LABEL = re.compile(r"[\w @.-]{1,40}: ")
_ASKS = re.compile(rf"\b(?:{ANY_VERB}) ")
_PLAIN_WORDS = re.compile(r"[a-z ]{0,24}")
_REFERS_BACK = re.compile(r"\b(?:above|preceding|(?:do|did) (?:it|this|that|so))\b")


class Passage(NamedTuple):
    text: str
    around: str
    """It with the rest of its field that is near, which has the same author."""
    marks: frozenset[str]
    """A few words from each cue on, which no escape or line end interrupts."""


@dataclass
class Screened:
    passages: list[Passage] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    """All that was read, in lower case."""
    whole: bool = True
    """False if some of it was not read, or held more passages than are kept."""


def screen(result: Json, *, is_prompt: bool = False) -> Generator[None, None, Screened]:
    """Yields after each millisecond or two of work. A prompt may address the model, politely."""
    screened, short = Screened(), list[str]()
    room = MOST_CHARACTERS
    for number, (_, step, value) in enumerate(walk(result), 1):
        is_text = isinstance(value, str) and not (step in _NOT_TEXT and _BASE64.match(value))
        room -= _VALUE_CHARACTERS + (len(value) if is_text else 0)
        if room < 0:
            screened.whole = False
            value = value[:room] if is_text else value
        if is_text and _STRUCTURED.match(value) and len(value) > 80:
            yield from _read_structured(value, screened, is_prompt)
        elif is_text:
            short.append(as_field(value))
        if isinstance(step, str) and " " in step:  # A key can be a sentence too.
            short.append(as_field(step[:_LONGEST]))
        if room < 0:
            break
        if number % _VALUES_PER_SLICE == 0:
            yield
    yield from _read(FIELD_END.join(dict.fromkeys(short)), screened, is_prompt)
    return screened


def _read_structured(text: str, screened: Screened, is_prompt: bool) -> Iterator[None]:
    """Parsing is the dear part, and is needed only to tell where a passage's field ends."""
    raw, parsed, fields = Screened(), Screened(), []
    yield from _read(as_field(text), raw, is_prompt)
    if raw.passages:
        try:
            for number, each in enumerate(yaml_fields(text), 1):
                fields.append(each)
                if number % _VALUES_PER_SLICE == 0:
                    yield
        except (yaml.YAMLError, UnicodeError):
            fields = []
        yield from _read(FIELD_END.join(_marked(fields, raw.passages)), parsed, is_prompt)
    screened.texts += raw.texts
    screened.whole = screened.whole and raw.whole
    _keep(screened, parsed.passages or raw.passages)


def _marked(fields: list[str], passages: list[Passage]) -> list[str]:
    """The fields that may hold the passages. Markup can hide a word, and then all may."""
    lowered = [each.lower() for each in fields]
    whole, marks = FIELD_END.join(lowered), {mark for each in passages for mark in each.marks}
    if len(marks) > 50 or not all(mark in whole for mark in marks):
        return fields
    return [f for f, low in zip(fields, lowered, strict=True) if any(map(low.__contains__, marks))]


def _read(text: str, screened: Screened, is_prompt: bool) -> Iterator[None]:
    for start in range(0, max(len(text) - _OVERLAP, 1), _SLICE):
        if start:
            yield
        shown = readable(text[start : start + _SLICE + _OVERLAP])
        lowered = lower(shown)
        screened.texts.append(lowered)
        groups = _groups(lowered, _orders(lowered, is_prompt))
        _keep(screened, (_passage(shown, lowered, hits) for hits in groups))


def _keep(screened: Screened, passages: Iterable[Passage]) -> None:
    for passage in passages:
        if any(passage.text in each.text for each in screened.passages):
            continue
        if len(screened.passages) == MOST_PASSAGES:
            screened.whole = False
            return
        screened.passages.append(passage)


def _groups(text: str, hits: list[Hit]) -> list[list[Hit]]:
    groups: list[list[Hit]] = []
    for hit in hits:
        last = groups[-1] if groups else None
        near = last and hit.start - last[-1].end < _GAP and hit.end - last[0].start < _LONGEST
        if last and near and FIELD_END not in text[last[-1].start : hit.start]:
            last.append(hit)
        else:
            groups.append([hit])
    return groups


def _orders(text: str, is_prompt: bool) -> list[Hit]:
    """The cues that stand in an order to a model."""
    found: dict[Hit, None] = {}
    for window in windows(text, hits_in(text)):
        counts = not is_prompt or any(hit.cue.name in HOSTILE for hit in window.hits)
        if counts and score(text, window) > 0:
            found |= dict.fromkeys(window.hits)
    return list(found)


def _start(text: str, at: int) -> int:
    """Of its paragraph, since the order may come before the cue."""
    earliest = max(0, at - _LEAD)
    breaks = (text.rfind(each, earliest, at) for each in (FIELD_END, "\n\n"))
    if (start := max(breaks)) < 0 and earliest:
        start = max(text.find(". ", earliest, at), earliest - 1)
    if text.startswith("|", row := text.rfind("\n", max(start, 0), at) + 1):
        return row  # In a table, each row has an author of its own.
    begins_a_line = row > start + 1 and (text[row - 2] in ".!?" or _LABEL.match(text, row))
    sentence = text.rfind(". ", max(start, 0), at) + 2
    own = max(row if begins_a_line else 0, sentence if sentence > 1 else 0)
    rest = text[own : at + _LEAD]
    if own and _ASKS.search(rest) and not _REFERS_BACK.search(rest):
        return own  # The whole order is in lines or sentences of its own.
    return start + 1


def _end(text: str, first_cue: int, last_cue: int) -> int:
    """Paragraphs are taken in until the order has been given, and for as long as it goes on."""
    limit = min(len(text), last_cue + _TAIL)
    limit = limit if (field_end := text.find(FIELD_END, last_cue, limit)) < 0 else field_end
    end = last_cue
    while (end := text.find("\n\n", end, limit)) >= 0:
        unfinished = text[end - 1] in ":," or not IMPERATIVE.search(text, first_cue - 1, end)
        if not (unfinished or _GOES_ON.match(text, end + 2)):
            return end
        end += 2
    return limit


def _mark(lowered: str, hit: Hit) -> str:
    word = max(lowered[hit.start : hit.end].split(), key=len)
    rest = _PLAIN_WORDS.match(lowered, lowered.index(word, hit.start) + len(word))
    return (word + (rest[0] if rest else "")).rstrip()


def _passage(text: str, lowered: str, hits: list[Hit]) -> Passage:
    start = _start(lowered, hits[0].start)
    end = _end(lowered, hits[0].end, max(hit.end for hit in hits))
    marks = frozenset(_mark(lowered, hit) for hit in hits)
    before = text[max(0, start - _TAIL) : start].rpartition(FIELD_END)[2]
    after = text[end : end + _TAIL].partition(FIELD_END)[0]
    return Passage(text[start:end].strip(), before + text[start:end] + after, marks)
