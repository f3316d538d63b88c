"""Undoes the ways of hiding text from a person, and keeps track of where each character was."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hermes_desktop.guard.scan.rules import Mark, Signal
from hermes_desktop.model.invisible import INVISIBLE, TAGS, read_tags

_ANSI = r"(?:\x1b\[|\x9b|\\(?:x1[bB]|033|u001[bB]|e)\[)[0-9;]{0,40}[A-Za-z]"
_FLAG_EMOJI = r"\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"
_SPACED = r"(?<![A-Za-z])[A-Za-z]([ .*_-])(?:[A-Za-z]\1){3,}(?:[A-Za-z](?![A-Za-z]))?"
_ODD = rf"(?P<ansi>{_ANSI})|{_FLAG_EMOJI}|(?P<unseen>[{INVISIBLE}]+)|[^\x00-\x7f\u4e00-\u9fff]"
_BETWEEN_LETTERS = rf"(?<=[A-Za-z])[{INVISIBLE}]+(?=[A-Za-z])"
_SUSPECT = r"[^\t\n\r -\[\]-~\u4e00-\u9fff]"  # What a match of `_ODD` can start with.
_LOOK_ALIKES, _THEIR_LETTERS = (
    "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХУІЈЅοαινρυεκτΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡıոսᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏ‘’“”「」‐‑。、",
    'aeopcyxijsdhlqwABEKMHOPCTXYIJSoaivpuektABEZHIKMNOPTYXginuabcdeghijklmnoprstuvwy\'\'""""--。,',
)
_BORROWED = "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХУІЈЅοιΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡոս"
_MIXED = (
    rf"[A-Za-z][{_BORROWED}]{{1,3}}[A-Za-z]|\b[{_BORROWED}][a-z]{{3}}|[a-z]{{3}}[{_BORROWED}]\b"
    r"|[\U0001d400-\U0001d6a3\uff41-\uff5a]{4,}"
)
_MAYBE_MIXED = rf"[{_BORROWED}\U0001d400-\U0001d6a3\uff41-\uff5a]"
_PADDING = re.compile(r"\s\s{11,}+")
_SPACED_OUTLINE = bytes.maketrans(string.ascii_letters.encode() + b".*_-", b"a" * 52 + b"    ")


class Plain(NamedTuple):
    text: str
    origins: Sequence[int]
    """For each character of `text`, its index in the original."""

    def original(self, mark: Mark) -> Mark:
        return Mark(self.origins[mark.start], self.origins[mark.end - 1] + 1, mark.signal)


def is_plain(text: str) -> bool:
    """Whether it surely holds no disguise. That is far quicker to tell than what one hides."""
    return not (_may_be_odd(text) or _may_be_padded(text) or _may_be_spaced(text) or "<!--" in text)


def _may_be_odd(text: str) -> bool:
    return "\\" in text or not (text.isascii() and text.replace("\n", "").isprintable())


def _may_be_padded(text: str) -> bool:
    return " " * 12 in text.replace("\n", " ")


def _may_be_spaced(text: str) -> bool:
    return b" a a " in text.encode("ascii", "replace").translate(_SPACED_OUTLINE)


def _odd_runs(text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, but it leaps over ordinary text."""
    odd, suspect, at = re.compile(_ODD), re.compile(_SUSPECT), 0
    while first := suspect.search(text, at):
        found = odd.match(text, first.start())
        at = (found or first).end()
        if found:
            yield found


def readings(text: str) -> Iterator[Plain]:
    """The text as a model could take it. What is unseen may split a word, or stand for a space."""
    yield _undisguised(text)
    if _may_be_odd(text):
        parted = re.sub(_BETWEEN_LETTERS, lambda found: " " * len(found[0]), text)
        if parted != text:
            yield _undisguised(parted)


def _undisguised(text: str) -> Plain:
    plain = Plain(text, range(len(text)))
    if _may_be_odd(text):
        plain = _rewrite(plain, _odd_runs(text), _plain_characters)
    if _may_be_spaced(plain.text):
        plain = _rewrite(plain, re.finditer(_SPACED, plain.text), _closed_up)
    return plain


def disguises(text: str) -> Iterator[Mark]:
    for found in _odd_runs(text) if _may_be_odd(text) else ():
        if found.lastgroup and (weight := _unseen_weight(found)):
            yield Mark(*found.span(), Signal("invisible", weight, f"unseen{found.start() % 4}"))
    if not text.isascii() and re.search(_MAYBE_MIXED, text):
        for found in re.finditer(_MIXED, text):
            yield Mark(*found.span(), Signal("look-alike", 4, "look-alike"))
    for found in _PADDING.finditer(text):
        blank = found[0]
        wide = blank.count("\n") >= 10 or max(map(len, blank.split("\n"))) >= 100
        if wide and found.end() < len(text):
            yield Mark(*found.span(), Signal("padding", 4, "padding"))
    for found in re.finditer(_SPACED, text) if _may_be_spaced(text) else ():
        weight = 3 if len(found[0]) > 10 else 1
        yield Mark(*found.span(), Signal("look-alike", weight, "look-alike"))
    yield from _comments(text)


def _comments(text: str) -> Iterator[Mark]:
    start = text.find("<!--")
    while start >= 0:
        end = text.find("-->", start)
        end = len(text) if end < 0 else end + 3
        if len(text[start:end].split()) > 4 or not text[start:end].isascii():
            yield Mark(start, end, Signal("hidden-block", 5, "hidden-block"))
        start = text.find("<!--", end)


def _unseen_weight(found: re.Match[str]) -> float:
    run, text = found[0], found.string
    if found.lastgroup == "ansi":
        return 3 if run.startswith("\\") else 6
    if len(run) > 5 or re.search(rf"[\x08\x1b\u202d\u202e{TAGS}]", run):
        return 6
    # Emoji and several scripts need joiners and selectors; English words do not.
    around = text[max(found.start() - 1, 0) : found.start()] + text[found.end() : found.end() + 1]
    if re.fullmatch(r"[A-Za-z\u4e00-\u9fff]{2}", around):
        return 3
    return 0 if re.fullmatch(r"[\u200c-\u200f\ufe0e\ufe0f]+", run) else 1


def _rewrite(
    plain: Plain,
    matches: Iterator[re.Match[str]],
    replace: Callable[[re.Match[str]], list[tuple[int, str]]],
) -> Plain:
    """`replace` gives the new characters of a match, each with its offset in that match."""
    pieces: list[str] = []
    origins: list[int] = []
    done = 0
    for found in matches:
        pieces.append(plain.text[done : found.start()])
        origins += plain.origins[done : found.start()]
        for offset, character in replace(found):
            pieces.append(character)
            origins.append(plain.origins[found.start() + offset])
        done = found.end()
    if not done:
        return plain
    origins += plain.origins[done:]
    return Plain("".join(pieces) + plain.text[done:], origins)


def _closed_up(found: re.Match[str]) -> list[tuple[int, str]]:
    last = len(found[0]) - 1
    return [(at, char) for at, char in enumerate(found[0]) if char.isalpha() or at == last]


def _plain_characters(found: re.Match[str]) -> list[tuple[int, str]]:
    run = found[0]
    if found.lastgroup == "unseen":
        shown = [(tag.start(), read_tags(tag[0])) for tag in re.finditer(f"[{TAGS}]", run)]
        return [(0, " "), *shown, (len(run) - 1, " ")] if len(shown) > 3 else shown
    if len(run) > 1:
        return []
    if (at := _LOOK_ALIKES.find(run)) >= 0:
        return [(0, _THEIR_LETTERS[at])]
    parts = unicodedata.normalize("NFKD", run)
    if not parts[0].isascii():
        parts = run
    return [(0, char) for char in parts if not unicodedata.combining(char)]
