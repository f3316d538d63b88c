"""JSON as other programs write it."""

import json
from typing import Any

import msgspec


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
        raise ValueError("nested too deeply") from None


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
