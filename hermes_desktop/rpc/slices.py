"""Parsing and writing long JSON in a thread, in steps between which the event loop can run.

One call into a parser holds the interpreter's lock until it is done, whichever thread makes it.
"""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from hermes_desktop.model.size import has_many_items
from hermes_desktop.rpc.collector import postpone_long_collections

LONG_BYTES = 2**18
"""A shorter message is parsed within a few milliseconds."""
_SPACE = re.compile(r"[ \t\n\r]*")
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
        self._scan = super().raw_decode
        self._window, self._start, self._windows = "", -_WINDOW, 0

    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        if not s.startswith(("[", "{"), idx):
            return self._scan(s, idx)
        if idx > self._start + _WINDOW // 2:
            self._window, self._start = s[idx : idx + _WINDOW], idx
            self._windows += 1
            if self._windows >= _WINDOWS_OF_A_HUGE_VALUE:
                postpone_long_collections()
        try:
            value, end = self._scan(self._window, idx - self._start)
        except ValueError:
            return self._step_into(s, idx)
        return value, self._start + end

    def _step_into(self, text: str, at: int) -> tuple[Any, int]:
        found: Any = {} if text[at] == "{" else []
        closing, at = "]" if text[at] == "[" else "}", _past(text[at], text, at)
        while not text.startswith(closing, at):
            item, at = self.raw_decode(text, _past(",", text, at) if found else at)
            if closing == "]":
                found.append(item)
            elif isinstance(item, str):
                found[item], at = self.raw_decode(text, _past(":", text, _past("", text, at)))
            else:
                raise ValueError("a key is no string")
            at = _past("", text, at)
        return found, at + 1


def _past(mark: str, text: str, at: int) -> int:
    """Where the text goes on after this mark and any white space."""
    if not text.startswith(mark, at) or not (space := _SPACE.match(text, at + len(mark))):
        raise ValueError(f"{mark!r} is missing")
    return space.end()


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
