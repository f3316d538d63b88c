"""Visits every part of a JSON value, however deep, in time linear in its size."""

from collections.abc import Iterator
from typing import Any, NamedTuple

_MOST_STEPS_SHOWN = 40
_LONGEST_STEP_SHOWN = 100


class Place(NamedTuple):
    """A path as a linked list, so that going one level down copies nothing."""

    parent: "Place | None"
    step: str | int

    def __str__(self) -> str:
        steps: list[str] = []
        place: Place | None = self
        while place and len(steps) < _MOST_STEPS_SHOWN:
            step = place.step
            steps.append(f"[{step}]" if isinstance(step, int) else f".{step[:_LONGEST_STEP_SHOWN]}")
            place = place.parent
        return ("…" if place else "") + "".join(reversed(steps)).removeprefix(".")


def walk(value: Any, root: Place | None = None) -> Iterator[tuple[Place, Any]]:
    """Each value inside `value` with its place, containers included, in document order."""
    pending = _children(value, root)
    while pending:
        place, item = pending.pop()
        yield place, item
        if isinstance(item, (dict, list, tuple)):
            pending += _children(item, place)


def _children(value: Any, place: Place | None) -> list[tuple[Place, Any]]:
    if isinstance(value, dict):
        return [(Place(place, str(key)), item) for key, item in reversed(value.items())]
    if isinstance(value, (list, tuple)):
        return [(Place(place, index), value[index]) for index in reversed(range(len(value)))]
    return []
