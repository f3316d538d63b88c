"""JSON as other programs write it."""

import json
import re
from typing import Any

import msgspec

_ID = re.compile(rb'"id"\s*:\s*(-?\d{1,30}|"[^"\\]*")')
_EDGE_BYTES = 1000


class TooDeep(ValueError):
    """A message that cannot be parsed, whose id can still be read from one of its two ends."""

    def __init__(self, line: bytes | bytearray) -> None:
        super().__init__("nested too deeply")
        head = re.split(rb"[\[{]", line[:_EDGE_BYTES].lstrip()[1:])[0]
        tail = re.split(rb"[\]}]", line[-_EDGE_BYTES:].rstrip()[:-1])[-1]
        found = _ID.search(head) or _ID.search(tail)
        text = found[1].decode(errors="replace") if found else ""
        self.id: int | str | None = text[1:-1] if '"' in text else int(text) if text else None
        self.is_reply = b'"method"' not in head + tail


def decode(line: bytes | bytearray) -> Any:
    """Parse JSON; raises ValueError. Broken Unicode is replaced, not refused.

    JavaScript servers cut strings inside an emoji, and strict parsers reject the half left.
    """
    try:
        try:
            return msgspec.json.decode(line)
        except ValueError:
            lenient = json.loads(line.decode("utf-8-sig", "replace"))
            return json.loads(json.dumps(lenient, ensure_ascii=False).encode("utf-8", "replace"))
    except RecursionError:
        raise TooDeep(line) from None


def encode_line(message: object) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def nests_deeper(value: Any, levels: int) -> bool:
    layer = [value]
    for _ in range(levels):
        layer = [
            child
            for item in layer
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not layer:
            return False
    return True
