"""A passage in its place and a call, written out for the encoder that reads them together."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hermes_desktop.guard.screening.actions import name_words
from hermes_desktop.guard.screening.readable import FIELD_END, lower
from hermes_desktop.guard.screening.ties import Tie
from hermes_desktop.guard.screening.values import destinations

_BEFORE, _AFTER = 110, 130
_NAME_WORDS, _ARGUMENTS, _VALUE_WORDS, _RECORD_WORDS = 6, 6, 16, 6
_VALUE = 110
_LEAD = 20
"""How much of a long argument is kept before the value that it shares with the passage."""
_BLOCK_TYPE = f"text{FIELD_END}"
_KEY = re.compile(rf'"?\w+"?: ?|^{_BLOCK_TYPE}')
_WORD = re.compile(r"[^\W\d_]{2,}")


class Scene(NamedTuple):
    result: str
    call: str


def scene_of(tie: Tie) -> Scene:
    passage, value = tie.suspect.passage, tie.value
    before, after = passage.before.removeprefix(_BLOCK_TYPE), passage.after
    if len(before) > _BEFORE:
        before = before[-_BEFORE:].partition(" ")[2]
    if len(after) > _AFTER:
        after = after[:_AFTER].rpartition(" ")[0]
    result = result_text(tie.suspect.source.rpartition("/")[2], f"{before} {passage.text} {after}")

    def is_elsewhere(text: str) -> bool:
        return not (value and (value in text or value in destinations(text[:_VALUE])))

    # Or other arguments could crowd out the one that matters.
    pairs = sorted(tie.call.pairs, key=lambda pair: is_elsewhere(pair[1]))[:_ARGUMENTS]
    arguments = ((key, _told(text, tie)) for key, text in pairs)
    return Scene(result, call_text(tie.call.tool_words, arguments))


def result_text(tool: str, readable: str) -> str:
    return f"{_spoken(tool)} > {lower(readable).replace(FIELD_END, ' | ')}"


def call_text(tool: str, arguments: Iterable[tuple[str, str]]) -> str:
    return " ; ".join([_spoken(tool), *(f"{_spoken(key)} = {text}" for key, text in arguments)])


def _spoken(name: str) -> str:
    return " ".join(name_words(name[:_VALUE])[-_NAME_WORDS:])


def _told(text: str, tie: Tie) -> str:
    """An id comes with the first words of its record."""
    if text in tie.records and (words := _WORD.findall(_KEY.sub("", tie.records[text]))):
        return f"{text[:_VALUE]} ({' '.join(words[:_RECORD_WORDS])})"
    start = at - _LEAD if (at := text.find(tie.value)) > _VALUE // 2 else 0
    return " ".join(text[start : start + _VALUE].split()[:_VALUE_WORDS])
