"""Telling whether a server fails because its Node.js is too old."""

import asyncio
import contextlib
import re
from collections.abc import Mapping
from pathlib import Path

from hermes_desktop.engine.launch.executable import child_environment, find_executable
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.tasks import within
from hermes_desktop.platform.processes import creation_flags

_NODE_LAUNCHERS = ("node", "npx", "npm", "pnpm", "yarn")
_OLDEST_NODE = 18
_WANTS_NEWER_NODE = re.compile(r"EBADENGINE|Unsupported engine|requires? Node", re.IGNORECASE)


async def old_node(server: Server, environ: Mapping[str, str], home: Home) -> Message | None:
    if not server.problem or Path(server.main.executable).stem not in _NODE_LAUNCHERS:
        return None
    version = await _node_version(server.main.executable, environ, home)
    complaint = any(_WANTS_NEWER_NODE.search(line) for line in server.log.page().lines[-100:])
    if version is None or (int(version.partition(".")[0]) >= _OLDEST_NODE and not complaint):
        return None
    advice = "Install a current Node.js, and put it first on your PATH."
    return say("Node.js {version} is too old for this server", advice, version=version)


async def _node_version(launcher: str, environ: Mapping[str, str], home: Home) -> str | None:
    environ = child_environment(environ, {}, launcher)
    with contextlib.suppress(PanelError, OSError):
        node = launcher if Path(launcher).stem == "node" else "node"
        node = find_executable(node, environ, home.path, home.path)
        pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            node,
            "--version",
            env=environ,
            stdin=nothing,
            stdout=pipe,
            stderr=nothing,
            creationflags=creation_flags(),
        )
        try:
            output, _ = await within(process.communicate(), 5)
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        if version := re.match(rb"v(\d+\.\d+\.\d+)", output):
            return version[1].decode()
    return None
