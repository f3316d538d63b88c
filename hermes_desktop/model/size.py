"""Telling at little cost whether a JSON value is large enough to hold the event loop up."""

import asyncio
import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

_T = TypeVar("_T")
_LARGE_CHARACTERS = 50_000
_CHARACTERS_PER_ITEM = 20
_ITEMS_PER_SLICE = 200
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


async def in_slices(items: Iterable[_T]) -> list[_T]:
    """For items that are made as they are taken. Other calls go on between the slices."""
    made = []
    for number, item in enumerate(items, 1):
        made.append(item)
        if number % _ITEMS_PER_SLICE == 0:
            await asyncio.sleep(0)
    return made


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
