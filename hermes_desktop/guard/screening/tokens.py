"""Cutting a passage into the word parts that the encoder knows."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping

from hermes_desktop.guard.screening.pieces import IDEOGRAPHS, words_of

MOST_TOKENS = 256
_LONGEST = 20
_PART = re.compile(rf"[{IDEOGRAPHS}]+|[^\W_]+|\S")
_BETWEEN_IDEOGRAPHS = re.compile(f"(?<=[{IDEOGRAPHS}]) ")
_ACCENTS = re.compile("[\u0300-\u036f]")


def tokens(lowered: str, numbers: Mapping[str, int]) -> list[int]:
    """An address counts only as its kind, or the encoder would learn the examples' hosts."""
    text = _BETWEEN_IDEOGRAPHS.sub("", " ".join(words_of(lowered, keep_paths=True)))
    words = _PART.findall(_ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    found = (number for word in words for number in _parts(word, numbers))
    return [numbers["[CLS]"], *itertools.islice(found, MOST_TOKENS), numbers["[SEP]"]]


def _parts(word: str, numbers: Mapping[str, int]) -> Iterator[int]:
    """The longest known beginning, again and again. An unknown character is passed over."""
    start, mark = 0, "" if "\u3040" <= word[0] <= "\u9fff" else "##"
    while start < len(word):
        for end in range(min(len(word), start + _LONGEST), start, -1):
            if (part := (mark if start else "") + word[start:end]) in numbers:
                yield numbers[part]
                break
        start = end
