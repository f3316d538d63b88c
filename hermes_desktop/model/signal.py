"""Telling other parts that something happened, without knowing them."""

from collections.abc import Callable
from typing import Generic, ParamSpec

_P = ParamSpec("_P")


class Signal(Generic[_P]):
    def __init__(self) -> None:
        self.listeners: list[Callable[_P, object]] = []

    def emit(self, *arguments: _P.args, **named: _P.kwargs) -> None:
        for listener in self.listeners:
            listener(*arguments, **named)
