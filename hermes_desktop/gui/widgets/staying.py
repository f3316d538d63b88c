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
            self.sweep(sparing=chosen)
        now = {self._key(each): each for each in present}
        self._items.update(now)
        self._gone = self._items.keys() - now.keys()
        return list(self._items.values())

    def has_gone(self, item: _T) -> bool:
        return self._key(item) in self._gone

    def sweep(self, sparing: str | None = None) -> list[_T]:
        """Drop those that have gone. Returns the rest."""
        for key in [each for each in self._gone if each != sparing]:
            self._gone.remove(key)
            del self._items[key]
        return list(self._items.values())
