"""The entries in other apps that went with a server, so that `undo` can bring them back."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1
_FAILURES = (OSError, PanelError, msgspec.ValidationError)


@dataclass(frozen=True)
class RemovedEntry:
    app: str
    name: str
    choices: tuple[str, ...]
    bare: bool
    """It had no keys of the user's. Those may hold secrets, so they are not kept here."""


class RemovedEntries:
    """For each server, a list for each of its removals. Without the file, edits still go on."""

    def __init__(self, home: Home) -> None:
        self._store = JsonStore(home.data / "removed-entries.json", _FORMAT)

    def latest(self, server: str) -> list[RemovedEntry]:
        with contextlib.suppress(*_FAILURES):
            return (self._load().get(server) or [[]])[-1]
        return []

    def push(self, server: str, entries: Sequence[RemovedEntry]) -> bool:
        """False if they could not be noted."""
        with contextlib.suppress(*_FAILURES):
            stored = self._load()
            if entries or server in stored:
                stored.setdefault(server, []).append(list(entries))
                self._store.save(msgspec.to_builtins(stored))
            return True
        return not entries

    def pop(self, server: str) -> None:
        with contextlib.suppress(*_FAILURES):
            stored = self._load()
            if removals := stored.pop(server, None):
                stored |= {server: removals[:-1]} if removals[:-1] else {}
                self._store.save(msgspec.to_builtins(stored))

    def _load(self) -> dict[str, list[list[RemovedEntry]]]:
        return msgspec.convert(self._store.load(), dict[str, list[list[RemovedEntry]]])
