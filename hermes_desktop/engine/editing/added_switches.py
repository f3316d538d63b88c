"""Which entries have `enabled` only because we switched them off. The config cannot tell."""

import contextlib

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1


class AddedSwitches:
    """Without its file, `enabled: true` stays behind, which does no harm."""

    def __init__(self, home: Home) -> None:
        self._store = JsonStore(home.data / "added-switches.json", _FORMAT)

    def has(self, server: str) -> bool:
        with contextlib.suppress(OSError, PanelError):
            return server in self._store.load()
        return False

    def note(self, server: str, added: bool) -> None:
        with contextlib.suppress(OSError, PanelError):
            others = self._store.load()
            if bool(others.pop(server, False)) != added:
                self._store.save(others | ({server: True} if added else {}))
