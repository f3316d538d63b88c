"""Telling whoever listens what has changed. Listeners gather these and act a moment later."""

from collections.abc import Callable
from enum import Flag, auto

PANEL = ""
"""In place of a server's name, for what concerns the whole panel."""


class Aspect(Flag):
    STATE = auto()
    TOOLS = auto()
    WARNINGS = auto()
    LISTINGS = auto()
    LOG = auto()
    ACTIVITY = auto()
    QUESTIONS = auto()
    AGENTS = auto()
    CALLS = auto()
    """Those in flight."""
    GRANTS = auto()
    VIEW = STATE | TOOLS | WARNINGS


Listener = Callable[[str, Aspect], None]


class Changes:
    def __init__(self) -> None:
        self.listeners: list[Listener] = []

    def mark(self, server: str, aspect: Aspect) -> None:
        for listener in self.listeners:
            listener(server, aspect)
