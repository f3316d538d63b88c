"""Finds readable text that is written as base64, hex or escapes."""

import base64
import html
import re
import string
from collections.abc import Iterator
from urllib.parse import unquote

_BLOB = re.compile(r"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{20,}+={0,2}")
_BLOB_OUTLINE = bytes.maketrans(f"{string.ascii_letters}{string.digits}+/_-".encode(), b"a" * 66)
_ESCAPES = r"(?:%[0-9A-Fa-f]{2}|\\x[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|&#x?[0-9A-Fa-f]{2,5};){6,}+"


def encoded_parts(text: str) -> Iterator[tuple[int, int, str]]:
    """Spans of base64, hex or escapes that hold readable text, with that text."""
    may_hold_blob = b"a" * 20 in text.encode("ascii", "replace").translate(_BLOB_OUTLINE)
    for found in _BLOB.finditer(text) if may_hold_blob else ():
        if decoded := _decode_blob(found[0]):
            yield *found.span(), decoded
    if "%" in text or "\\" in text or "&#" in text:
        for found in re.finditer(_ESCAPES, text):
            unescaped = re.sub(
                r"\\[xu]([0-9A-Fa-f]+)", lambda code: chr(int(code[1], 16)), found[0]
            )
            yield *found.span(), re.sub(r"&#\w{1,6};", _entity, unquote(unescaped))


def _entity(found: re.Match[str]) -> str:
    return html.unescape(found[0])


def _decode_blob(blob: str) -> str:
    try:
        if re.fullmatch(r"(?:0x)?[0-9a-fA-F]+", blob):
            decoded = bytes.fromhex(blob.removeprefix("0x")).decode()
        else:
            decoded = base64.b64decode(blob.replace("-", "+").replace("_", "/") + "==").decode()
    except ValueError:
        return ""
    readable = "".join(decoded.split()).isprintable()
    return decoded if readable and re.search(r"[ /\u4e00-\u9fff]", decoded) else ""
