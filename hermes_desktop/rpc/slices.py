"""Parsing and writing long JSON in a thread, in steps between which the event loop can run.

One call into a parser holds the interpreter's lock until it is done, whichever thread makes it.
"""

import json
import random
from collections.abc import Iterator
from typing import Any

import msgspec

from hermes_desktop.model.size import has_many_items
from hermes_desktop.rpc.collector import postpone_long_collections

LONG_BYTES = 2**18
"""A shorter message is parsed within a few milliseconds."""
_WINDOW = 2**16
_WINDOWS_OF_A_HUGE_VALUE = 16
_ITEMS_AT_ONCE = 200
_SAMPLE, _SAMPLED_ONE_IN = 1024, 16
_MOST_IN_ONE_STEP = {b",": 200_000, b"[": 20_000, b"{": 20_000}


def may_have_many_items(line: bytes | bytearray) -> bool:
    """If not, it is mostly long strings, and no parser can stop within one of those.

    Counting in all of it would take longer than parsing. A server cannot know where we look.
    """
    step = _SAMPLE * _SAMPLED_ONE_IN
    starts = range(random.randrange(step), len(line), step)
    sample = b"".join(line[at : at + _SAMPLE] for at in starts)
    return any(
        sample.count(mark) * _SAMPLED_ONE_IN > most for mark, most in _MOST_IN_ONE_STEP.items()
    )


class SlicedDecoder(json.JSONDecoder):
    """Gives the fast scanner each array or object that fits a window, and steps into the others."""

    def __init__(self) -> None:
        super().__init__()
        self._scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]
        self.scan_once = self._value
        self._window, self._start, self._windows = "", -_WINDOW, 0

    def _value(self, text: str, at: int) -> Any:
        if (opening := text[at : at + 1]) not in ("[", "{"):
            return self._scan(text, at)
        if at > self._start + _WINDOW // 2:
            self._window, self._start = text[at : at + _WINDOW], at
            self._windows += 1
            if self._windows >= _WINDOWS_OF_A_HUGE_VALUE:
                postpone_long_collections()
        try:
            value, end = self._scan(self._window, at - self._start)
        except (ValueError, StopIteration):
            pass
        else:
            return value, self._start + end
        if opening == "[":
            return self.parse_array((text, at + 1), self._value)  # type: ignore[attr-defined]
        return self.parse_object((text, at + 1), True, self._value, None, None)  # type: ignore[attr-defined]


def encode_line(message: object) -> bytes:
    return b"".join([*_pieces(message), b"\n"])


def _pieces(value: Any) -> Iterator[bytes]:
    if not has_many_items(value):
        yield msgspec.json.encode(value)
        return
    is_object = isinstance(value, dict)
    members = iter(value.items() if is_object else value)
    yield b"{" if is_object else b"["
    comma = b""
    while some := [member for _, member in zip(range(_ITEMS_AT_ONCE), members, strict=False)]:
        if not has_many_items(part := dict(some) if is_object else some):
            yield comma + msgspec.json.encode(part)[1:-1]
        else:
            for member in some:
                yield comma + (msgspec.json.encode(str(member[0])) + b":" if is_object else b"")
                yield b"".join(_pieces(member[1] if is_object else member))
                comma = b","
        comma = b","
    yield b"}" if is_object else b"]"
