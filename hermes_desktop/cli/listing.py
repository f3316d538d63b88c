"""Commands that show servers, tools, logs and calls."""

import time

import msgspec

from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import (
    advised,
    moment,
    shortened,
    show,
    show_json,
    show_table,
    tell,
    worded,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.activity import CallQuery, CallRecord
from hermes_desktop.model.agents import agent_key
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Verdict
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.views import BreakerState, ServerView, ToolView

_TOOL_FIELDS = (
    "server",
    "name",
    "registered_name",
    "hermes_name",
    "description",
    "enabled",
    "held",
    "flagged",
    "tokens",
    "ask",
    "read_only",
    "effect",
)
_MALWARE_WORDS = {
    Verdict.CLEAN: "none known",
    Verdict.MALWARE: "known malware",
    Verdict.NOT_CHECKED: "not checked",
}


def register(commands: Commands) -> None:
    parser = commands.add("list", "Show the servers and their state", _list)
    parser.add_argument("--wait", action="store_true", help="until no server is connecting")

    parser = commands.add("tools", "Show the tools of one server, or of all", _tools)
    parser.add_argument("server", nargs="?")
    parser.add_argument("--helpers", action="store_true", help="add the usable helper tools")
    parser.add_argument("--agent", metavar="NAME", help="show what this agent gets")

    commands.add("logs", "Show a server's log", _logs).add_argument("server")

    parser = commands.add("calls", "Show the latest calls", _calls)
    parser.add_argument("server", nargs="?", default="")
    parser.add_argument("--limit", type=int, default=50, help="how many; 50 by default")
    parser.add_argument("--agent", metavar="NAME", default="", help="only this agent's")
    parser.add_argument("--running", action="store_true", help="those in flight")


async def _list(api: ControlApi, options: Options) -> int:
    await api.look(None, options.wait)
    servers, panel = await api.servers(), await api.panel()
    if panel.config_problem:
        if not servers:
            raise PanelError(panel.config_problem)
        tell(f"{worded(panel.config_problem)}\nThe last good config keeps running.")
    if panel.paused:
        tell(advised("All calls are paused. `hermes-desktop resume` lets them run."))
    if options.json:
        show_json({"servers": [_server_json(server) for server in servers]})
    elif not servers:
        advice = advised("Add one with `hermes-desktop add`.")
        tell(f"{panel.config_path} has no MCP servers yet. {advice}")
    else:
        header = "NAME", "STATE", "TRANSPORT", "PATH", "TOOLS", "MALWARE"
        show_table(header, list(map(_server_row, servers)))
        for server in servers:
            if server.problem:
                show(f"\n{server.name}: {worded(server.problem)}")
    return 0


def _server_json(server: ServerView) -> Json:
    return {
        "name": server.name,
        "enabled": server.enabled,
        "routed": server.routed,
        "transport": server.transport,
        "state": server.state,
        "error": server.problem.text if server.problem else None,
        "tool_count": server.tool_count,
        "breaker": {"state": server.breaker.state, "failures": server.breaker.failures},
        "protocol": server.protocol or None,
        "executable": server.executable or None,
        "agents": [_client(agent.name) for agent in server.agents],
        "read_only": server.read_only,
        "locked": server.lock.version or None,
        "sandbox": server.confined,
        "unenforced": server.unenforced,
        "malware_check": server.malware.verdict if server.malware else None,
        "sampling": msgspec.to_builtins(server.sampling),
    }


def _server_row(server: ServerView) -> tuple[object, ...]:
    breaker = server.breaker.state
    state = (
        server.state if breaker is BreakerState.CLOSED else f"{server.state} (breaker {breaker})"
    )
    count, total = server.tool_count, server.tool_total
    tools = count if count == total else f"{count} of {total}"
    path = "routed" if server.routed else "direct"
    path += (
        f", locked {server.lock.version}" * bool(server.lock.version)
        + ", confined" * server.confined
    )
    malware = _MALWARE_WORDS[server.malware.verdict] if server.malware else "-"
    return server.name, state, server.transport, path, tools, malware


async def _tools(api: ControlApi, options: Options) -> int:
    await api.look([options.server] if options.server else None, True)
    if options.agent is None:
        listed = await api.tools(options.server)
    else:
        listed = await api.agent_tools(options.agent, options.server)
    tools = [tool for tool in listed if not tool.helper or (options.helpers and tool.enabled)]
    if options.json:
        show_json({"tools": list(map(_tool_json, tools))})
    elif tools and options.agent:
        rows = [
            (t.server, t.name, _tool_state(t), t.refusal.headline if t.refusal else "")
            for t in tools
        ]
        show_table(("SERVER", "TOOL", "STATE", "WHY NOT"), rows)
    elif tools:
        rows = [(t.server, t.name, _tool_state(t), shortened(t.description, 70)) for t in tools]
        show_table(("SERVER", "TOOL", "STATE", "DESCRIPTION"), rows)
    for server in await api.servers():
        if options.server in (None, server.name) and not server.tool_total:
            reason = worded(server.problem) if server.problem else "It lists no tools."
            tell(f"{server.name} is {server.state}. {reason}")
    return 0


def _tool_json(tool: ToolView) -> Json:
    reason = tool.refusal.text if tool.refusal else None
    return {key: getattr(tool, key) for key in _TOOL_FIELDS} | {"reason": reason}


def _tool_state(tool: ToolView) -> str:
    marks = {"reads": tool.read_only, "held": tool.held, "flagged": tool.flagged, "asks": tool.ask}
    marks["accepted"] = tool.accepted
    by_policy = tool.refusal and tool.refusal.code is Code.POLICY
    barred = "barred by policy" if by_policy else "barred"
    state = barred if tool.barred else "on" if tool.enabled else "off"
    return ", ".join([state, *(mark for mark, on in marks.items() if on)])


async def _logs(api: ControlApi, options: Options) -> int:
    lines = (await api.logs(options.server)).lines
    if options.json:
        show_json({"lines": lines})
    elif lines:
        show("\n".join(lines))
    else:
        tell(f"{options.server} has not run yet.")
    return 0


async def _calls(api: ControlApi, options: Options) -> int:
    if options.running:
        return await _running_calls(api, options)
    query = CallQuery(options.server, agent_key(options.agent), limit=options.limit)
    calls = await api.calls(query)
    if options.json:
        show_json({"calls": list(map(_call_json, calls))})
        return 0
    rows = [
        (
            moment(c.time),
            c.client,
            c.server,
            c.tool,
            f"{c.milliseconds:.0f}",
            c.outcome,
            shortened(c.error, 60),
        )
        for c in calls
    ]
    show_table(("TIME", "AGENT", "SERVER", "TOOL", "MS", "OUTCOME", "ERROR"), rows)
    return 0


def _call_json(call: CallRecord) -> Json:
    fields = {key: value for key, value in vars(call).items() if key != "cause"}
    return fields | {"client": _client(call.client), "agent": agent_key(call.client)}


def _client(agent: str) -> str:
    """As released scripts know it."""
    return "Hermes" if agent == HERMES_AGENT else agent


async def _running_calls(api: ControlApi, options: Options) -> int:
    calls = [
        each
        for each in await api.running_calls()
        if options.server in ("", each.server) and agent_key(options.agent) in ("", each.agent)
    ]
    if options.json:
        show_json({"calls": msgspec.to_builtins(calls)})
    elif calls:
        now = time.time()
        rows = [
            (
                c.id,
                c.agent,
                c.server,
                c.tool,
                c.state,
                f"{now - c.since:.0f}",
                shortened(c.progress_text, 40),
            )
            for c in calls
        ]
        show_table(("ID", "AGENT", "SERVER", "TOOL", "STATE", "SECONDS", "PROGRESS"), rows)
    else:
        tell("No call is in flight.")
    return 0
