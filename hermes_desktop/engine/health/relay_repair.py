"""Routed entries whose relay has moved or is out of date."""

import contextlib
import os
import re
from collections.abc import Sequence

from hermes_desktop.config.edit import routing
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.home import Home
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.platform.program import own_command


def repaired(text: str, home: Home) -> str:
    for entry in parse(text).servers.values():
        if entry.routed and not entry.problem:
            text = routing.repair(text, entry.name, _working_program(entry), home)
    return text


def needs_repair(text: str | None, entry: ServerEntry, home: Home) -> bool:
    if not text or not entry.routed or entry.problem:
        return False
    return routing.repair(text, entry.name, _working_program(entry), home) != text


def _working_program(entry: ServerEntry) -> Sequence[str]:
    """The entry's own program if it still runs, since two installations may share a home."""
    program = entry.relay[: entry.relay.index("connect")] if "connect" in entry.relay else ()
    if not program or not os.access(program[0], os.X_OK):
        return own_command()
    with contextlib.suppress(OSError), open(program[0], "rb") as file:
        # A script in a moved environment is still there, but its interpreter is not.
        interpreter = re.match(rb"#!(\S+)", file.readline(4096))
        if interpreter and not os.path.exists(interpreter[1]):
            return own_command()
    return program
