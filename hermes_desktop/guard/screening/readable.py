"""A result's text as a model reads it: without escapes, markup and characters that hide."""

import functools
import html
import re
import string
import unicodedata

from hermes_desktop.model.invisible import INVISIBLE, TAGS, read_tags

FIELD_END = "\r"
"""Between two fields. It is taken out of the fields themselves, so no text can fake it."""
HIDDEN = "[hidden]"
"""Stands where a part begins that a person would not see."""

_ESCAPE = re.compile(
    r"\\(?:\n *(?:\\(?= ))?|\\{0,7}+(?:([nrt])|(?:u|U000)((?<=0)[0-9a-fA-F]{5}|[0-9a-fA-F]{4})"
    r"|x([0-9a-fA-F]{2})|([\"'/ ])))"
)
_UNSEEN = re.compile(rf"[{INVISIBLE}][{INVISIBLE}]*")  # `re` finds this quicker than `+`.
_INLINE = "a|b|big|code|em|font|i|mark|s|small|span|strong|sub|sup|u|wbr"
_BLOCK = (
    "article|aside|blockquote|body|br|button|div|footer|form|h[1-6]|head|header|hr|html|img|input"
    "|label|li|main|meta|nav|noscript|ol|p|pre|section|table|tbody|td|template|textarea|th|title|tr|ul"
)
_TAG = re.compile(
    rf"<(?:/?(?:({_INLINE})|({_BLOCK}))\b([^<>]{{0,1000}})>|(!--))|-->", re.IGNORECASE
)
_HIDES = re.compile(
    r"display: ?none|visibility: ?hidden|opacity: ?0(?![.\d]*[1-9])"
    r"|font-size: ?[01](?:px|pt|;|\b(?!\.|r?em))"
    r"|(?<![-\w])color[:=] ?[\"']?(?:white|transparent|#fff\b|#ffffff)"
    r"|(?:left|indent|top): ?-\d{3}"
    r"|(?<![-\w])(?:max-)?height: ?0\b(?!\.)|\bhidden\b|sr-only",
    re.IGNORECASE,
)
_SAID_IN_A_TAG = re.compile(
    r"\b(?:(href)|alt|title|content|value|aria-label|data-[\w-]+)=(\"[^\"]*\"|'[^']*')"
)
_SPACES = re.compile("  +")
_OUTLINE = bytes.maketrans(string.ascii_letters.encode(), b"a" * len(string.ascii_letters))
_SPACED_LETTERS = re.compile(r" (?<=\b\w )(?=\w\b)")
_BLANK_LINES = re.compile(r"\n\n\n+")
_WRAPPED = re.compile(r"\n(?<!\n\n)  ++(?=[A-Za-z]|\d++(?![.):]))(?![\w ]{1,24}:\s)")
"""Where YAML has folded a long line."""


def as_field(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def readable(text: str) -> str:
    if "\\" in text:
        if "\\\\" not in text:  # The commonest two, without a call for each.
            text = text.replace('\\"', '"').replace("\\n", "\n")
        text = _ESCAPE.sub(_unescaped, text)
        if not text.isascii():  # JSON writes some characters as two escapes, which this joins.
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    if "<" in text:
        text = _TAG.sub(lambda found: _without_tag(*found.groups("")), text)
    if "&" in text:
        text = FIELD_END.join(as_field(html.unescape(each)) for each in text.split(FIELD_END))
    if not text.isascii():
        text = "\n".join([each if each.isascii() else _plain(each) for each in text.split("\n")])
    if "  " in text and b"a a a a" in text.encode(errors="replace").translate(_OUTLINE):
        text = _SPACED_LETTERS.sub("", text)
    text = _SPACES.sub(" ", _WRAPPED.sub(" ", text).replace("\t", " ")).replace("\n ", "\n")
    return _BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text


def lower(text: str) -> str:
    """Of the same length: one letter's lower case is longer."""
    return text.replace("İ", "I").lower()


def _plain(line: str) -> str:
    return unicodedata.normalize("NFKC", _UNSEEN.sub(_revealed, line)).replace("’", "'")


def _unescaped(found: re.Match[str]) -> str:
    if code := found[2] or found[3]:
        return as_field(chr(int(code, 16)))
    if found[1]:
        return {"n": "\n", "r": "", "t": " "}[found[1]]
    return found[4] or ""


def _revealed(found: re.Match[str]) -> str:
    tags = "".join(re.findall(f"[{TAGS}]", found[0]))
    return f" {HIDDEN} {read_tags(tags)} " if tags else ""


@functools.lru_cache(128)  # A page repeats few tags many times.
def _without_tag(inline: str, block: str, attributes: str, comment: str) -> str:
    if comment:
        return f"\n\n{HIDDEN} "
    gap = "" if inline else "\n" if block and block.lower() in ("br", "li") else "\n\n"
    if not attributes or len(attributes) < 6:
        return gap
    said = "".join(
        f" {value[1:-1]} " if link else f"\n\n{HIDDEN} {value[1:-1]}\n\n"
        for link, value in _SAID_IN_A_TAG.findall(attributes)
        if link or value.count(" ") > 2
    )
    return f"{gap}{said}{f' {HIDDEN} ' if _HIDES.search(attributes) else ''}"
