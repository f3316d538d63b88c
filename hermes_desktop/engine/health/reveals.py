"""Noting in the timeline each time that a secret leaves the vault for the user."""

import time

from hermes_desktop.engine.calls.history import History
from hermes_desktop.model.activity import Happening
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.messages import Message


class Reveals:
    def __init__(self, history: History, changes: Changes) -> None:
        self._history = history
        self._changes = changes

    def note(self, key: str, how: Message) -> None:
        self._history.add(Happening(time.time(), PANEL, "secret", key, how))
        self._changes.mark(PANEL, Aspect.ACTIVITY)
