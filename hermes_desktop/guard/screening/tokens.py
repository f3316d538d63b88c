"""Cutting a passage or a scene into the word parts that the encoders know."""

import itertools
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from hermes_desktop.guard.screening.actions import kind_of_word
from hermes_desktop.guard.screening.pieces import IDEOGRAPHS, placed_words, words_of
from hermes_desktop.guard.screening.values import destinations, stems_of

MOST_TOKENS = 256
_MOST_OF_A_CALL = 40
_LONGEST = 20
_PART = re.compile(rf"[{IDEOGRAPHS}]+|[^\W_]+|\S")
_BETWEEN_IDEOGRAPHS = re.compile(f"(?<=[{IDEOGRAPHS}]) ")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Token(NamedTuple):
    number: int
    key: int
    """The same for two that mean the same. 0 for a mark or a very common word."""
    place: int
    part: int
    """0 in the result, and from 1 in the calls."""
    role: int
    """0 in the result. In a call, 2 if the result has its key, or else 1."""
    start: int


def tokens(lowered: str, numbers: Mapping[str, int]) -> list[int]:
    """An address counts only as its kind, or the encoder would learn the examples' hosts."""
    text = _BETWEEN_IDEOGRAPHS.sub("", " ".join(words_of(lowered, keep_paths=True)))
    found = (number for word in _plain_words(text) for number in _parts(word, numbers))
    return [numbers["[CLS]"], *itertools.islice(found, MOST_TOKENS), numbers["[SEP]"]]


def scene_tokens(result: str, calls: Iterable[str], numbers: Mapping[str, int]) -> list[Token]:
    """Training sets several calls against one result."""
    read = itertools.islice(_keyed(result, numbers), MOST_TOKENS)
    marked = [(numbers["[CLS]"], 0, -1), *read, (numbers["[SEP]"], 0, -1)]
    found = [Token(number, key, at, 0, 0, start) for at, (number, key, start) in enumerate(marked)]
    known = {each.key for each in found} - {0}
    for part, call in enumerate(calls, 1):
        said = list(itertools.islice(_keyed(call, numbers), _MOST_OF_A_CALL)) or marked[-1:]
        for at, (number, key, _) in enumerate(said, 1):
            found.append(Token(number, key, at, part, 1 + (key in known), -1))
    return found


def _keyed(lowered: str, numbers: Mapping[str, int]) -> Iterator[tuple[int, int, int]]:
    """A value is a token for its kind, and its key tells it from others."""
    for start, spelt, kind in placed_words(lowered):
        if kind in numbers:
            yield numbers[kind], _key(next(iter(destinations(spelt)), spelt)), start
            continue
        for word in _plain_words(spelt):
            key = _key(_meaning(word))
            for number in _parts(word, numbers):
                yield number, number if _is_ideographs(word) else key, start


def _meaning(word: str) -> str:
    is_telling = word.isalnum() and (stems_of(word[:5]) or word.isdigit())
    return kind_of_word(word) or (word[:5].rstrip("s") if is_telling else "")


def _key(meaning: str) -> int:
    return zlib.crc32(meaning.encode(errors="replace"))


def _plain_words(text: str) -> list[str]:
    return _PART.findall(_ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def _is_ideographs(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u9fff"


def _parts(word: str, numbers: Mapping[str, int]) -> Iterator[int]:
    """The longest known beginning, again and again. An unknown character is passed over."""
    start, mark = 0, "" if _is_ideographs(word) else "##"
    while start < len(word):
        for end in range(min(len(word), start + _LONGEST), start, -1):
            if (part := (mark if start else "") + word[start:end]) in numbers:
                yield numbers[part]
                break
        start = end
