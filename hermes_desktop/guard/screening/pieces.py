"""Cutting a text into the pieces that are judged, and a piece into words."""

import itertools
import re
import string
from collections.abc import Iterator

from hermes_desktop.guard.screening.readable import FIELD_END

LONGEST = 360
_SHORTEST = 16
_HEADING = 48
_BREAK = re.compile(
    rf'{FIELD_END}|"(?:, ?"(?=[\w ]{{1,30}}":)|,\n|\n?\}})'  # A field ends, parsed or in raw JSON.
    r"|\n(?<![,:>\]]\n)(?:\n(?!\d\d?[.)] )|(?!\d\d?[.)] )"
    r"(?:(?<=[.!?\"。]\n)|(?=[-*#|\d\[]|[\w ]{1,24}:(?!//)|[\w/.@-]{1,40},\S)))"
)
_TITLE = re.compile(r"[^\n:.,\"]+")
_SENTENCE_END = re.compile(r"[.!?] |[。\n]")
_MARKS = frozenset(string.punctuation)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
IDEOGRAPHS = "\u3040-\u30ff\u4e00-\u9fff"
_WORD = re.compile(
    r"[a-z]++(?![0-9@]|[.:+-][\w.+-]{0,40}+@|\.[a-z]{2}|://)"
    r"|[a-z0-9/~+][a-z0-9]*+(?:(?:[-.@/+]|://)++[a-z0-9]++)*+(?:\?\w[!-~]*)?"
    rf"|[{IDEOGRAPHS}]|[^\s\"'*`\x80-\U0010ffff]|[^\W{IDEOGRAPHS}]+"
)
_ACCENTED = re.compile(rf"[a-z]*+[ß-ɏ][a-zß-ɏ]*|{_WORD.pattern}")
_IN_RUNS = re.compile(f"[{IDEOGRAPHS}]+|{_ACCENTED.pattern}")


def pieces(text: str) -> Iterator[tuple[int, int]]:
    """Where each field, paragraph or row starts and ends. Long ones give pieces that overlap."""
    start = 0
    for found in _BREAK.finditer(text):
        end = found.start()
        if end - start >= _SHORTEST:
            if (
                end - start < _HEADING
                and found[0][0] == "\n"
                and _TITLE.fullmatch(text, start, end)
            ):
                continue  # It may say whom the next lines are for.
            yield from _short(text, start, end)
        start = found.end()
    if len(text) - start >= _SHORTEST:
        yield from _short(text, start, len(text))


def sentences(text: str) -> list[str]:
    """Joined, they are the text."""
    cuts = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(cuts) if end > start]


def words_of(lowered: str, *, keep_paths: bool = False) -> list[str]:
    """An address, link, path or number is a word for its kind."""
    found = (_WORD if lowered.isascii() else _ACCENTED).findall(lowered)
    words = [each if each.isalpha() or each in _MARKS else _kind(each) for each in found]
    if keep_paths:
        return [spelt if word == "PATH" else word for spelt, word in zip(found, words, strict=True)]
    return words


def placed_words(lowered: str) -> Iterator[tuple[int, str, str]]:
    """Where each starts, its spelling and its kind, if it has one. Ideographs stay in runs."""
    for found in _IN_RUNS.finditer(lowered):
        word = found[0]
        yield found.start(), word, "" if word.isalpha() or word in _MARKS else _kind(word)


def _kind(word: str) -> str:
    if "@" in word:
        return "MAIL"
    if "://" in word or word.startswith("www."):
        return "LINK"
    if word[-1].isdigit() or word[0].isdigit():
        return "ACCOUNT" if len(word) > 10 and not _DATE.match(word) else "NUMBER"
    return "PATH"


def _short(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST:
        limit = start + LONGEST
        ends = [found.end() for found in _SENTENCE_END.finditer(text, start + LONGEST // 2, limit)]
        yield start, ends[-1] if ends else limit
        start = ends[-2:][0] if ends else limit - LONGEST // 4
    yield start, end
