"""Finds where the URLs in a call's arguments lead. Nothing is looked up or sent.

Clients disagree on odd URLs, so every host that some client might read is reported.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from hermes_desktop.guard.walk import walk
from hermes_desktop.model.messages import Json

# Browsers need no slashes after their own schemes. The authority is only looked ahead at, so
# that a URL inside another is found too; it ends where a next one starts, to keep time linear.
_WEB = r"(?<![a-z0-9])(?:https?|wss?|ftp):"
_START = rf"{_WEB}[/\\]*+|(?<=[a-z0-9]{{2}}):[/\\]{{2}}|(?<=[\"'(=])//(?=[\w-]++\.\w)"
_EMBEDDED = rf"(?i)(?:{_START})(?=((?:(?!{_WEB}|:\\\\)[^\s/?#])*+))"
_WHOLE = rf"(?i)(?:{_WEB}[/\\]*+|[a-z][a-z0-9+.-]*+://|//(?=[^\s/]))([^/?#]*+)"
_WWW = r"(?i)(?<![\w./@\\-])www\.[^\s/?#]++"
_HOSTLESS = (
    r"(?i)\bfile:(?=[/\\])|\b(?:javascript|vbscript):(?=\S)|\bdata:(?=[\w.+-]*+/[\w.+-]++[;,]|[;,])"
)
_HOSTLESS_VALUE = r"(?i)(?:file|javascript|vbscript|data|blob|about|view-source|mailto):"
_URL_KEY = (
    r"(?:url|uri|href|(?<![a-z])(?:link|host|hostname|domain|endpoint|website|site|origin))s?"
    r"(?:[_ -]?(?:list|\d+))?$|^(?:url|uri)s?[_ -]"
)
_HOST_AND_PORT = r"\[[^\[\]]*+\]|[^\s:\\<>\"'`|^(){}\[\],;!*，；：！？、）（「」“”]*+"
_PUNCTUATED_HOST = r"[^\s:\\<>|^\[\]]*\.[^\W_]++"
"""A browser reads on through the signs that would end a host in prose."""
_LOOSE_KEY = r"(?:link|domain|endpoint|site|origin)s?$"
_ENCODING_LAYERS = 3
_BLANKS = "".join(map(chr, range(33)))


class Target(NamedTuple):
    host: str
    """As written. For a URL without a host, its scheme and a colon."""
    hostless: bool = False


def targets(arguments: Json) -> Iterator[Target]:
    expects_url = False
    lists: dict[int, tuple[object, bool]] = {}  # Each is kept, so that its id stays its own.
    for parent, step, value in walk(arguments):
        if isinstance(step, str):
            yield from _in_value(step, expects_url=False)
            yield from _in_text(step)
            expects_url = _is_url_key(step)
        else:
            # A list's first item comes right after the list itself, and inherits its key.
            _, expects_url = lists.setdefault(id(parent), (parent, expects_url))
        if isinstance(value, str):
            yield from _in_value(value, expects_url and not _is_plain_word(step, value))
            yield from _in_text(value)


def _is_url_key(key: str) -> bool:
    return bool(re.search(_URL_KEY, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()))


def _is_plain_word(key: object, value: str) -> bool:
    """An `origin` may be an airport and a `domain` a field of knowledge."""
    word = re.fullmatch(r"[A-Za-z][A-Za-z _-]*", value) and value.lower() != "localhost"
    return bool(word and re.search(_LOOSE_KEY, str(key).lower()))


def _in_value(value: str, expects_url: bool) -> Iterator[Target]:
    """Read the whole value as a browser would, which drops tabs and line breaks anywhere."""
    value = value.strip(_BLANKS)
    url = re.sub(r"[\t\r\n]", "", value)
    if expects_url and url.lower() == "about:blank":
        return
    if expects_url and (scheme := re.match(_HOSTLESS_VALUE, url)):
        yield Target(scheme[0].lower(), hostless=True)
    elif whole := re.match(_WHOLE, url):
        # Elsewhere a line break may simply end a URL that opens a longer text.
        if expects_url or " " not in value or "@" in whole[1]:
            yield from _hosts(whole[1])
    elif expects_url and not re.match(r"/(?![/\\])|\.{1,2}/|[#?]", url):
        authority = re.split(r"[/?#]", url.lstrip("/\\"), maxsplit=1)[0]
        yield from _hosts(f"[{authority}]" if _is_bare_ipv6(authority) else authority)


def _is_bare_ipv6(text: str) -> bool:
    return text.count(":") > 1 and bool(re.fullmatch(r"[0-9a-fA-F:.]+", text))


def _in_text(text: str) -> Iterator[Target]:
    for layer in range(_ENCODING_LAYERS):
        if ":" in text or "//" in text:
            for found in re.finditer(_EMBEDDED, text):
                yield from _hosts(found[1], in_text=True)
            for found in re.finditer(_HOSTLESS, text):
                yield Target(found[0].lower(), hostless=True)
        for found in re.finditer(_WWW, text):
            yield from _hosts(found[0], in_text=True)
        decoded = _decoded(text) if layer < _ENCODING_LAYERS - 1 else text
        if decoded == text:
            return
        text = decoded


def _decoded(text: str) -> str:
    """Undo one layer of what hides a URL inside a query, HTML or JSON."""
    text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), unquote(text))
    text = text.replace("\\/", "/")
    if text.isascii():
        return text
    return text.translate({code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)})


def _hosts(authority: str, *, in_text: bool = False) -> Iterator[Target]:
    # To a browser a backslash ends the host; to most libraries it is part of the user name.
    readings = [authority, authority.partition("\\")[0]]
    for reading in dict.fromkeys(readings):
        address = reading.rpartition("@")[2]
        found = re.match(_HOST_AND_PORT, address)
        longer = re.match(_PUNCTUATED_HOST, address.partition('"')[0] if in_text else address)
        if longer and found and longer.end() > found.end():
            yield Target(longer[0])
        if found and found[0].strip("._~"):
            yield Target(found[0].rstrip("_~") if in_text else found[0])
            # Chinese prose goes on without a space, yet to a browser its full stop is a dot.
            if before_prose := re.match(r"[\x00-\x7f]+\.[A-Za-z]+(?=[。\u4e00-\u9fff])", found[0]):
                yield Target(before_prose[0])
