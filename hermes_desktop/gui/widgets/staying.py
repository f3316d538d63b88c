"""Keeping the rows of a list in their places while items come and go."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

_T = TypeVar("_T")
_MOST_GONE = 200


class Staying(Generic[_T]):
    """A new item goes last, and one that has gone keeps its place until `sweep`."""

    def __init__(self, key: Callable[[_T], str]) -> None:
        self._key = key
        self._items: dict[str, _T] = {}
        self._gone: set[str] = set()

    def merge(self, present: Iterable[_T], chosen: str | None = None) -> list[_T]:
        if len(self._gone) > _MOST_GONE:
            self._gone -= {chosen}
            self.sweep()
        now = {self._key(each): each for each in present}
        self._items.update(now)
        self._gone = self._items.keys() - now.keys()
        return list(self._items.values())

    def has_gone(self, item: _T) -> bool:
        return self._key(item) in self._gone

    def sweep(self) -> None:
        for key in self._gone:
            del self._items[key]
        self._gone = set()
