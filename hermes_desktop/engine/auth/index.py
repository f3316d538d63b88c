"""Which servers have a login, known without asking the keyring. None of it is secret."""

import asyncio
import contextlib
import hashlib
from dataclasses import dataclass

import msgspec

from hermes_desktop.engine.auth.contracts import Vaults
from hermes_desktop.model.changes import Aspect, Changes
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import LoginView
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1


@dataclass(frozen=True)
class _Record:
    item: str
    typed_url: str
    """A digest, since a URL may hold a secret."""
    view: LoginView


_ByVault = dict[str, dict[str, _Record]]


def item_name(server: str, url: str) -> str:
    """Tokens are for one URL, so an entry that is pointed elsewhere does not take them along."""
    return f"login/{server}/{_digest(url)}"


class LoginIndex:
    def __init__(self, home: Home, vaults: Vaults, changes: Changes) -> None:
        self._vaults = vaults
        self._changes = changes
        self._store = JsonStore(home.data / "logins.json", _FORMAT)
        self._lasting = self._read()
        self._in_memory: dict[str, _Record] = {}

    async def reload(self) -> None:
        before = self._lasting
        stored = await asyncio.to_thread(self._read)
        if self._lasting is before:
            self._lasting = stored

    def item(self, server: str) -> str | None:
        return record.item if (record := self._records().get(server)) else None

    def view(self, entry: ServerEntry) -> LoginView | None:
        record = self._records().get(entry.name)
        return record.view if record and record.typed_url == _digest(entry.launch.url) else None

    def note(self, server: str, item: str, typed_url: str, view: LoginView) -> None:
        self._replace(server, self._records() | {server: _Record(item, _digest(typed_url), view)})

    def forget(self, server: str, item: str) -> None:
        if self.item(server) == item:
            self._replace(server, {k: v for k, v in self._records().items() if k != server})

    def _records(self) -> dict[str, _Record]:
        return self._lasting.get(self._vaults.kind, {}) if self._vaults.lasting else self._in_memory

    def _replace(self, server: str, records: dict[str, _Record]) -> None:
        if records == self._records():
            return
        if self._vaults.lasting:
            self._lasting = self._lasting | {self._vaults.kind: records}
            with contextlib.suppress(OSError):  # A full disk must not fail a refresh.
                self._store.save(msgspec.to_builtins(self._lasting))
        else:
            self._in_memory = records
        self._changes.mark(server, Aspect.STATE)

    def _read(self) -> _ByVault:
        try:
            return msgspec.convert(self._store.load(), _ByVault)
        except (msgspec.ValidationError, PanelError, OSError):
            return {}


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode(errors="surrogatepass")).hexdigest()[:16]
