"""Telling at little cost whether a JSON value is large enough to hold the event loop up."""

from typing import Any

_LARGE_CHARACTERS = 50_000
_CHARACTERS_PER_ITEM = 20
_CONTAINERS = (dict, list)


def is_large(value: Any) -> bool:
    room, pending = _LARGE_CHARACTERS, [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            room -= len(item)
        elif isinstance(item, _CONTAINERS):
            room -= len(item) * _CHARACTERS_PER_ITEM
            if room >= 0:
                pending += [*item, *item.values()] if isinstance(item, dict) else item
        if room < 0:
            return True
    return False
