"""`codex mcp-server`, which Codex 0.154.0 removed. Later ones take the word for a prompt."""

import asyncio
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from hermes_desktop.engine.launch.executable import child_environment, find_executable
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.platform.batch_files import runnable
from hermes_desktop.platform.processes import creation_flags

_REMOVED_IN = (0, 154, 0)
_SECONDS = 10


async def check_codex(settings: Json, environ: Mapping[str, str], home: Home) -> list[Message]:
    """Refuses an entry that the installed Codex cannot serve. In doubt, gives a note."""
    command, arguments = str(settings.get("command")), settings.get("args")
    if (
        Path(command).stem != "codex"
        or not isinstance(arguments, list)
        or arguments[:1] != ["mcp-server"]
    ):
        return []
    version = await asyncio.to_thread(_version, command, environ, home)
    advice = "Codex 0.154.0 removed `codex mcp-server`. Give an earlier Codex as the command."
    if version >= _REMOVED_IN:
        number = ".".join(map(str, version))
        raise PanelError(say("Codex {version} is not an MCP server", advice, version=number))
    return [] if version else [say("This works only with an earlier Codex", advice)]


def _version(command: str, environ: Mapping[str, str], home: Home) -> tuple[int, ...]:
    try:
        program = find_executable(command, environ, home.path, home.path)
        asking, environ = runnable([program, "--version"], child_environment(environ, {}, program))
        printed = subprocess.run(
            asking,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environ,
            creationflags=creation_flags(),
            timeout=_SECONDS,
            check=False,
        ).stdout
    except (PanelError, OSError, subprocess.TimeoutExpired):
        return ()
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", printed)
    return tuple(map(int, found.groups())) if found else ()
