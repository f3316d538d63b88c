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


def walk(value: Any, root: Place | None = None) -> Iterator[tuple[Place | None, str | int, Any]]:
    """Each value inside `value`, containers included, after its parent's place and its step.

    They come in document order, and siblings share one parent object.
    """
    unfinished = [(root, _children(value))]
    while unfinished:
        parent, children = unfinished[-1]
        for step, item in children:
            yield parent, step, item
            if isinstance(item, (dict, list, tuple)) and item:
                unfinished.append((Place(parent, step), _children(item)))
                break
        else:
            unfinished.pop()


def _children(value: Any) -> Iterator[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return zip(map(str, value), value.values(), strict=True)
    return enumerate(value if isinstance(value, (list, tuple)) else ())
