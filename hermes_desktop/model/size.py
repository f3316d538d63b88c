"""Telling at little cost whether a JSON value is large enough to hold the event loop up."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")
_LARGE_CHARACTERS = 50_000
_CHARACTERS_PER_ITEM = 20
_CONTAINERS = (dict, list)


def is_large(value: Any, *, count_text: bool = True) -> bool:
    room, pending = _LARGE_CHARACTERS, [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            room -= count_text and len(item)
        elif isinstance(item, _CONTAINERS):
            room -= len(item) * _CHARACTERS_PER_ITEM
            if room >= 0:
                pending += [*item, *item.values()] if isinstance(item, dict) else item
        if room < 0:
            return True
    return False


def has_many_items(value: Any) -> bool:
    return is_large(value, count_text=False)


async def work_through(value: Any, work: Callable[[], _T]) -> _T:
    """Do work that visits each item of `value`, in a thread if there are many.

    That frees the loop only between calls into C, so `work` must keep each of those short.
    """
    return await asyncio.to_thread(work) if has_many_items(value) else work()


def start_of(value: Any, characters: int) -> Any:
    """A small value whose JSON begins like this one's, for at least so many characters."""
    room = characters

    def start(item: Any) -> Any:
        nonlocal room
        room -= 1
        if isinstance(item, str):
            item = item[: max(room + 1, 0)]
            room -= len(item)
        elif isinstance(item, list):
            return [start(each) for each in itertools.takewhile(lambda _: room > 0, item)]
        elif isinstance(item, dict):
            fields = itertools.takewhile(lambda _: room > 0, item.items())
            return {start(key): start(each) for key, each in fields}
        return item

    return start(value)
