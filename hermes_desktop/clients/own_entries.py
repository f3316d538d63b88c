"""Finding every entry of ours in the other apps, whatever it was named."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hermes_desktop.clients import file_formats, install
from hermes_desktop.clients.known import CLIENTS, ClientApp, config_path
from hermes_desktop.clients.relay_entries import OwnEntry, runs_us
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say


class Removals(NamedTuple):
    plans: list[install.Plan]
    notes: list[Message]
    """Entries of other homes, which are not this one's to remove."""
    failures: list[Message]


def plan_removals(home: Home, environ: Mapping[str, str]) -> Removals:
    found = Removals([], [], [])
    for app in CLIENTS:
        path = config_path(app, environ)
        try:
            for entry in latest_first(app, path):
                if entry.is_for(home):
                    found.plans.append(install.plan_uninstall(app.id, entry.name, environ))
                else:
                    title = "{name} in {path} stays, since it does not name this Hermes home"
                    advice = "It needs Hermes Desktop. Leave from its own profile, or remove it."
                    found.notes.append(say(title, advice, name=entry.name, path=path))
        except PanelError as error:
            found.failures.append(still_there(path, error.message))
    return found


def still_there(path: Path, cause: Message) -> Message:
    return say("Our entry in {path} is still there", detail=cause.text, path=path)


def own_entries(servers: Json) -> list[OwnEntry]:
    return [OwnEntry(name, entry) for name, entry in servers.items() if runs_us(entry)]


def latest_first(app: ClientApp, path: Path) -> list[OwnEntry]:
    """In this order, each removal finds the copy of the file from just before its entry."""
    data = file_formats.read_bytes(path) or b""
    if b"hermes" not in data.replace(b"\0", b"").lower():
        return []  # Then a file that does not parse is none of our business.
    return own_entries(install.servers_of(app, path))[::-1]
