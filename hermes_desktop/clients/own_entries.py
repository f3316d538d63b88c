"""Finding every entry of ours in the other apps, whatever it was named."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hermes_desktop.clients import file_formats, install
from hermes_desktop.clients.known import CLIENTS, ClientApp, config_path
from hermes_desktop.clients.relay_entries import runs_us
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
            # The latest first, so that each removal finds the copy from just before its entry.
            for name, entry in reversed(_entries(app, path).items()):
                if _is_for(home, entry):
                    found.plans.append(install.plan_uninstall(app.id, name, environ))
                else:
                    title = "{name} in {path} stays, since it does not name this Hermes home"
                    advice = "It needs Hermes Desktop. Leave from its own profile, or remove it."
                    found.notes.append(say(title, advice, name=name, path=path))
        except PanelError as error:
            found.failures.append(still_there(path, error.message))
    return found


def still_there(path: Path, cause: Message) -> Message:
    return say("Our entry in {path} is still there", detail=cause.text, path=path)


def _entries(app: ClientApp, path: Path) -> Json:
    data = file_formats.read_bytes(path) or b""
    if b"hermes" not in data.replace(b"\0", b"").lower():
        return {}  # Then a file that does not parse is none of our business.
    text = file_formats.unicode_text(data, path)
    parsed = file_formats.parse(text, "TOML" if path.suffix == ".toml" else "JSON").data
    servers = parsed.get(app.key) if isinstance(parsed, dict) else None
    listed = servers.items() if isinstance(servers, dict) else ()
    return {name: entry for name, entry in listed if runs_us(entry)}


def _is_for(home: Home, entry: Json) -> bool:
    following = dict(itertools.pairwise(map(str, entry["args"])))
    if "--home" not in following:
        return False
    named = Home(following["--home"], following.get("--config"))
    return os.path.realpath(named.config) == os.path.realpath(home.config)
