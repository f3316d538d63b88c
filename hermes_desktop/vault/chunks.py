"""Values of any length in a store that caps them.

A long value is written to the generation that is not in use, and the head is switched over last,
so a crash at any point leaves either the old value or the new one.
"""

import itertools
import json

from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.vault.backend import Items

WINDOWS_LIMIT = 1280
_FORMAT = 1
_GENERATIONS = ("a", "b")


class Chunked:
    def __init__(self, items: Items, limit: int | None) -> None:
        self._items = items
        self._limit = limit

    def get(self, name: str) -> str | None:
        if (head := self._head(name)) is None:
            return None
        try:
            if "value" in head:
                return str(head["value"])
            names = [_chunk(name, head["generation"], index) for index in range(head["chunks"])]
            chunks = [self._items.get(each) for each in names]
            return str(json.loads("".join(chunks)))  # type: ignore[arg-type]
        except (KeyError, TypeError, ValueError):
            # Like a missing value, a damaged one is mended by storing it again.
            return None

    def set(self, name: str, value: str) -> None:
        # JSON makes it ASCII, so characters can be counted however the store encodes them.
        head, generation = json.dumps({"format": _FORMAT, "value": value}), None
        in_use = (self._head(name) or {}).get("generation")
        if self._limit and len(head) > self._limit:
            generation = next(each for each in _GENERATIONS if each != in_use)
            self._clear(name, generation)
            text = json.dumps(value)
            starts = range(0, len(text), self._limit)
            for index, start in enumerate(starts):
                self._items.set(_chunk(name, generation, index), text[start : start + self._limit])
            head = json.dumps({"format": _FORMAT, "generation": generation, "chunks": len(starts)})
        self._items.set(name, head)
        self._clear_all(name, but=generation)

    def delete(self, name: str) -> None:
        self._items.delete(name)
        self._clear_all(name, but=None)

    def _head(self, name: str) -> Json | None:
        try:
            head = dict(json.loads(self._items.get(name) or ""))
            newer = head["format"] > _FORMAT
        except (KeyError, TypeError, ValueError):
            return None
        if newer:
            title = "A newer Hermes Desktop stored {name}"
            raise PanelError(say(title, "Upgrade Hermes Desktop.", name=name))
        return head

    def _clear_all(self, name: str, but: str | None) -> None:
        for generation in _GENERATIONS if self._limit else ():
            if generation != but:
                self._clear(name, generation)

    def _clear(self, name: str, generation: str) -> None:
        names = (_chunk(name, generation, index) for index in itertools.count())
        # Last first, so that what a crash leaves can still be found by counting from zero.
        for each in reversed(list(itertools.takewhile(self._items.get, names))):
            self._items.delete(each)


def _chunk(name: str, generation: str, index: int) -> str:
    return f"{name}{{{generation}{index}}}"  # No key has braces, so this is no other item's name.
