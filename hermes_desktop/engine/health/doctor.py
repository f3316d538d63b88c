"""Explaining what is wrong, and what would mend it."""

import asyncio
import contextlib
import os
import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hermes_desktop import __version__
from hermes_desktop.config.edit import routing
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.calls.pipeline import unknown_tool
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.health.views import server_view
from hermes_desktop.engine.health.warnings import server_warnings
from hermes_desktop.engine.launch.executable import child_environment, find_executable
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.helpers import CAPABILITY_OF
from hermes_desktop.guard.policy import whitelisted
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.tasks import within
from hermes_desktop.model.views import BreakerState, Diagnosis, State, WarningKind
from hermes_desktop.platform.program import own_command

_NODE_LAUNCHERS = ("node", "npx", "npm", "pnpm", "yarn")
_OLDEST_NODE = 18
_WANTS_NEWER_NODE = re.compile(r"EBADENGINE|Unsupported engine|requires? Node", re.IGNORECASE)
_REPORTED_LOG_LINES = 30


async def diagnose(engine: Engine, name: str | None, tool: str | None) -> list[Diagnosis]:
    watcher = object()
    servers = engine.look(watcher, None if name is None else [name])
    try:
        await engine.discovered(servers)
    finally:
        engine.look_away(watcher)
    found = [
        Diagnosis(None, each.message, each.severity is Severity.HIGH)
        for each in engine.file_warnings()
    ]
    text = None if engine.config_problem else await asyncio.to_thread(engine.file.read)
    for server in servers:
        if await asyncio.to_thread(_needs_repair, text, server.entry, engine.context.home):
            title = "The relay that Hermes starts for {server} has moved or is out of date"
            advice = "Repair it here, or with `hermes-desktop doctor --yes`."
            found.append(Diagnosis(server.name, say(title, advice, server=server.name), True, True))
        if old_node := await _old_node(server):
            found.append(Diagnosis(server.name, old_node, True))
        found += _about(server)
        found += [Diagnosis(server.name, each, False) for each in _about_tools(server, tool)]
    return found


def repaired(text: str, home: Home) -> str:
    for entry in parse(text).servers.values():
        if entry.routed and not entry.problem:
            text = routing.repair(text, entry.name, _working_program(entry), home)
    return text


def _needs_repair(text: str | None, entry: ServerEntry, home: Home) -> bool:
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


def _about(server: Server) -> Iterator[Diagnosis]:
    if problem := server.problem:
        yield Diagnosis(server.name, problem, True)
    elif server.state is State.CONNECTING:
        yield Diagnosis(server.name, say("It is still starting", "See its log."), True)
    breaker = server.breaker.view()
    if breaker.state is not BreakerState.CLOSED and breaker.cause:
        advice = "Mend the cause, then reset the breaker."
        yield Diagnosis(
            server.name, say("Its breaker is open", advice, detail=breaker.cause.text), True
        )
    for warning in server_warnings(server):
        explained = problem is not None and warning.message.title == problem.title
        if warning.kind not in (WarningKind.INJECTION, WarningKind.TOOLS_CHANGED) and not explained:
            yield Diagnosis(server.name, warning.message, warning.kind is WarningKind.PROTOCOL)


def _about_tools(server: Server, tool: str | None) -> Iterator[Message]:
    inventory = server.offer()
    if not server.entry.enabled:
        yield say(
            "{server} is switched off", "Switch it on to offer its tools.", server=server.name
        )
    elif inventory is None:
        if tool or server.state is State.IDLE:
            yield say("{server} is not connected, so its tools are unknown", server=server.name)
    elif tool:
        yield _why_not_offered(server, tool) or say("The tool {tool} is offered", tool=tool)
    else:
        yield from filter(None, (_why_not_offered(server, name) for name in inventory.tools))


def _why_not_offered(server: Server, tool: str) -> Message | None:
    entry, inventory = server.entry, server.offer()
    assert inventory is not None
    if tool not in inventory.tools:
        if (kind := CAPABILITY_OF.get(tool)) is None:
            return unknown_tool(server.name, tool, list(inventory.tools))
        if tool not in inventory.helpers:
            title = "{tool} is not offered, because the server has no {kind} capability"
            return say(title, tool=tool, kind=kind)
        title = "{tool} is not offered, because `tools.{kind}` is off"
        return None if getattr(entry, kind) else say(title, "Switch it on.", tool=tool, kind=kind)
    if not entry.allows(tool):
        title = "{tool} is not offered, because `tools.include` or `tools.exclude` filters it out"
        return say(title, "Switch it on.", tool=tool)
    if not whitelisted(server.context.config.policy, server.name, tool):
        title = "{tool} is not offered, because the policy's tool_whitelist leaves it out"
        return say(title, "Add it there.", tool=tool)
    if entry.hold and inventory.needs_approval(tool):
        return say("{tool} is not offered, because it is held", "Review and approve it.", tool=tool)
    return None


async def _old_node(server: Server) -> Message | None:
    if not server.problem or Path(server.main.executable).stem not in _NODE_LAUNCHERS:
        return None
    version = await _node_version(server)
    complaint = any(_WANTS_NEWER_NODE.search(line) for line in server.log.page().lines[-100:])
    if version is None or (int(version.partition(".")[0]) >= _OLDEST_NODE and not complaint):
        return None
    advice = "Install a current Node.js, and put it first on your PATH."
    return say("Node.js {version} is too old for this server", advice, version=version)


async def _node_version(server: Server) -> str | None:
    context, launcher = server.context, server.main.executable
    environ = child_environment(context.variables.environ, {}, launcher)
    with contextlib.suppress(PanelError, OSError):
        node = launcher if Path(launcher).stem == "node" else "node"
        node = find_executable(node, environ, context.home.path, context.home.path)
        pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            node, "--version", env=environ, stdin=nothing, stdout=pipe, stderr=nothing
        )
        try:
            output, _ = await within(process.communicate(), 5)
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        if version := re.match(rb"v(\d+\.\d+\.\d+)", output):
            return version[1].decode()
    return None


async def report(engine: Engine) -> str:
    findings = await diagnose(engine, None, None)
    lines = [
        f"Hermes Desktop {__version__}, Python {platform.python_version()}, {platform.platform()}",
        f"Config: {engine.context.home.config}",
        *(
            f"{'FAULT' if f.fault else 'note'} {f.server or 'config'}: {f.message.text}"
            for f in findings
        ),
    ]
    for server in engine.servers.values():
        view = server_view(server)
        path = "routed" if view.routed else "direct"
        lines += [
            "",
            f"== {view.name}: {view.state}, {view.transport}, {path}, {view.tool_count} tools",
            view.target,
        ]
        lines += server.log.page().lines[-_REPORTED_LOG_LINES:]
    return (
        engine.context.redact("\n".join(lines)).replace(str(Path.home()) + os.sep, "~" + os.sep)
        + "\n"
    )
