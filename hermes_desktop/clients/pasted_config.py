"""Parsing a piece of config as it comes out of a README, a chat or a word processor."""

import contextlib
import re
import textwrap
from collections.abc import Iterator

from hermes_desktop.clients import file_formats
from hermes_desktop.clients.file_formats import Document
from hermes_desktop.model.messages import PanelError

_STRAIGHT = str.maketrans("“”„‘’\u00a0", '"""\'\' ', "\u200b\ufeff")
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_ELLIPSIS = re.compile(r"^[ \t]*(\.\.\.|…),?[ \t]*$", re.MULTILINE)
_REMARKS = r"(?:\s++|#[^\n]*+|//[^\n]*+|/\*[\s\S]*?\*/)*+"
_SYNTAXES = (
    ("TOML", re.compile(rf"{_REMARKS}(\[\[?\w[^\n,]*\]|[\w.-]+ += )")),
    ("JSON", re.compile(rf"{_REMARKS}(?:[{{\[]|[\"“][^\"”\n]*[\"”]\s*:)")),
    ("YAML", re.compile(rf"{_REMARKS}(?:---|(?:- +)?[\w.-]+:\s)")),
)


def straightened(text: str) -> str:
    return text.translate(_STRAIGHT)


def blocks(text: str) -> list[str]:
    """The fenced blocks of a Markdown text, or else all of it."""
    text = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    return [textwrap.dedent(each) for each in [m[2] for m in _FENCE.finditer(text)] or [text]]


def syntax_of(text: str) -> str | None:
    """None for what is no config at all, such as a command line."""
    return next((name for name, start in _SYNTAXES if start.match(text)), None)


def parse_snippet(text: str, syntax: str | None = None) -> Document:
    """If no repair helps, the error is that of the text as given."""
    if syntax_of(text) is None:
        text = next(filter(syntax_of, blocks(text)), text)
    syntax = syntax or syntax_of(text) or "JSON"
    if syntax == "YAML" and re.search(r"(: |- |\[|, )[“‘]", text):
        text = straightened(text)  # YAML would take curly quotes as part of the value.
    if syntax == "JSON" and not re.match(rf"{_REMARKS}[{{\[]", text) and syntax_of(text):
        text = f"{{{text}\n}}"
    try:
        return file_formats.parse(text, syntax)
    except PanelError:
        for repaired, its_syntax in _repairs(text, syntax):
            with contextlib.suppress(PanelError):
                return file_formats.parse(repaired, its_syntax)
        raise


def _repairs(text: str, syntax: str) -> Iterator[tuple[str, str]]:
    text = _ELLIPSIS.sub("", re.sub(r"\r\n?", "\n", text))
    for each in (text, straightened(text)):
        yield (each.rstrip().rstrip(",;") if syntax == "JSON" else each), syntax
    if syntax == "JSON" and re.match(r"\s*\{\s*[\w']", text) and " //" not in text:
        yield straightened(text), "YAML"  # Keys without quotes, or with single ones.
