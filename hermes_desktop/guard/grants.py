"""Consent that lasts: for one agent, server and tool, and for that tool as it was defined."""

import hashlib
import json
import secrets
import time
from collections.abc import Callable, Iterator, Mapping

import msgspec

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.platform.files import Damaged, JsonStore

_FORMAT = 1


class Grant(msgspec.Struct, frozen=True):
    id: str
    agent: str
    server: str
    tool: str
    definition: str
    """Its `definition_digest`."""
    time: float
    lasting: bool = True
    """False for one that ends with the agent's session, and is not stored."""


Granted = Mapping[tuple[str, str], Grant]
"""One server's, by agent and tool."""


def definition_digest(tool: Json) -> str:
    return hashlib.sha256(json.dumps(tool, sort_keys=True).encode()).hexdigest()


class Grants:
    """A file that cannot be read grants nothing."""

    def __init__(self, home: Home) -> None:
        self._store = JsonStore(home.data / "grants.json", _FORMAT)
        self._by_server: dict[str, dict[tuple[str, str], Grant]] = {}
        self.problem: Message | None = None
        for grant in self._read():
            self.of(grant.server)[grant.agent, grant.tool] = grant

    def __iter__(self) -> Iterator[Grant]:
        return iter([grant for each in self._by_server.values() for grant in each.values()])

    def of(self, server: str) -> dict[tuple[str, str], Grant]:
        """It stays up to date."""
        return self._by_server.setdefault(server, {})

    def add(self, agent: str, server: str, tool: str, definition: str, *, lasting: bool) -> None:
        grant = Grant(secrets.token_hex(4), agent, server, tool, definition, time.time(), lasting)
        self.of(server)[agent, tool] = grant

    def drop(self, unwanted: Callable[[Grant], bool]) -> list[Grant]:
        return [
            self.of(each.server).pop((each.agent, each.tool)) for each in self if unwanted(each)
        ]

    def save(self, grants: list[Grant]) -> None:
        """Blocks. Raises OSError, or PanelError over a newer release's file."""
        self._store.load()  # Sets a damaged file aside.
        try:
            self._store.save({"grants": msgspec.to_builtins(grants)})
        except OSError:
            self._store.path.unlink(missing_ok=True)  # A revoked grant must not come back.
            raise
        self.problem = None

    def _read(self) -> list[Grant]:
        try:
            return msgspec.convert((self._store.read() or {}).get("grants", []), list[Grant])
        except PanelError as error:
            self.problem = error.message
        except (Damaged, msgspec.ValidationError, OSError):
            title = "The record of what you allowed always cannot be read"
            advice = "You will be asked again. To avoid that, restore {path}."
            self.problem = say(title, advice, path=self._store.path)
        return []
