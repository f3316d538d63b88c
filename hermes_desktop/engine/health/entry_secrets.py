"""Where an entry's secrets are, searched for once and not at each update of its server."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hermes_desktop.config.read.plaintext import PlaintextSecret, find_plaintext, plaintext_in
from hermes_desktop.config.read.variables import expand
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.settings import ServerEntry

_STAND_IN = "x7Kq2mZ9vB4nR8tW1yL5"


class Found(NamedTuple):
    entry: ServerEntry
    plain: tuple[PlaintextSecret, ...]
    in_variables: bool
    """A variable stands where a secret would, or is named like one."""


class EntrySecrets:
    def __init__(self) -> None:
        self._found: WeakKeyDictionary[Server, Found] = WeakKeyDictionary()

    def of(self, server: Server) -> Found:
        found, entry = self._found.get(server), server.entry
        if found is None or found.entry.launch != entry.launch:
            found = self._found[server] = Found(entry, plaintext_in(entry), _in_variables(server))
        return found


def _in_variables(server: Server) -> bool:
    if not (values := dict.fromkeys(server.variable_names, _STAND_IN)):
        return False
    filled = replace(server.entry, launch=expand(server.entry.launch, values, {}))
    found = (*plaintext_in(filled), *find_plaintext(server.name, {"env": values}))
    return any(_STAND_IN in each.value for each in found)
