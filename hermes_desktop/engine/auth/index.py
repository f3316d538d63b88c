"""Which servers have a login, known without asking the keyring. None of it is secret."""

import asyncio
import contextlib
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import LoginView
from hermes_desktop.platform.files import JsonStore

if TYPE_CHECKING:
    from hermes_desktop.engine.context import Context

_FORMAT = 1


@dataclass(frozen=True)
class _Mark:
    item: str
    typed_url: str
    """A digest, since a URL may hold a secret."""
    view: LoginView


_ByVault = dict[str, dict[str, _Mark]]


def item_name(server: str, url: str) -> str:
    """Tokens are for one URL, so an entry that is pointed elsewhere does not take them along."""
    return f"login/{server}/{_digest(url)}"


class LoginMarks:
    def __init__(self, context: "Context") -> None:
        self._context = context
        self._store = JsonStore(context.home.data / "logins.json", _FORMAT)
        self._lasting = self._read()
        self._in_memory: dict[str, _Mark] = {}

    async def reload(self) -> None:
        before = self._lasting
        stored = await asyncio.to_thread(self._read)
        if self._lasting is before:
            self._lasting = stored

    def item(self, server: str) -> str | None:
        return mark.item if (mark := self._marks().get(server)) else None

    def view(self, entry: ServerEntry) -> LoginView | None:
        mark = self._marks().get(entry.name)
        return mark.view if mark and mark.typed_url == _digest(entry.launch.url) else None

    def note(self, server: str, item: str, typed_url: str, view: LoginView) -> None:
        self._replace(server, self._marks() | {server: _Mark(item, _digest(typed_url), view)})

    def forget(self, server: str, item: str) -> None:
        if self.item(server) == item:
            self._replace(server, {k: v for k, v in self._marks().items() if k != server})

    def _marks(self) -> dict[str, _Mark]:
        secrets = self._context.secrets
        return self._lasting.get(secrets.kind, {}) if secrets.lasting else self._in_memory

    def _replace(self, server: str, marks: dict[str, _Mark]) -> None:
        if marks == self._marks():
            return
        if self._context.secrets.lasting:
            self._lasting = self._lasting | {self._context.secrets.kind: marks}
            with contextlib.suppress(OSError):  # A full disk must not fail a refresh.
                self._store.save(msgspec.to_builtins(self._lasting))
        else:
            self._in_memory = marks
        self._context.changes.mark(server, Aspect.STATE)

    def _read(self) -> _ByVault:
        try:
            return msgspec.convert(self._store.load(), _ByVault)
        except (msgspec.ValidationError, PanelError, OSError):
            return {}


def _digest(url: str) -> str:
    return hashlib.sha256(url.encode(errors="surrogatepass")).hexdigest()[:16]
