"""Commands that act on a running server."""

import json

from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import (
    UsageError,
    json_object,
    report_done,
    show,
    show_json,
    tell,
    worded,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.messages import Json


def register(commands: Commands) -> None:
    parser = commands.add("call", "Call a tool", _call)
    parser.add_argument("server")
    parser.add_argument("tool")
    parser.add_argument(
        "--args", type=json_object, default={}, metavar="JSON", help="the tool's arguments"
    )

    parser = commands.add("test", "Try a fresh connection, apart from the live one", _test)
    parser.add_argument("server")
    parser.add_argument("--tool", help="also call this tool")
    parser.add_argument("--args", type=json_object, metavar="JSON", help="that tool's arguments")

    commands.add("reset", "Close a server's breaker", _reset).add_argument("server")
    commands.add("restart", "Connect to a server afresh", _restart).add_argument("server")
    commands.add("reload", "Read the config and the variables again", _reload)


async def _call(api: ControlApi, options: Options) -> int:
    result = await api.call(options.server, options.tool, options.args)
    if options.json:
        show_json(result)
    else:
        show(_readable(result))
    return 1 if result.get("isError") else 0


def _readable(result: Json) -> str:
    def described(block: Json) -> str:
        inner = block.get("resource", block)
        return str(
            inner.get("text", f"[{block['type']}: {inner.get('uri') or inner.get('mimeType')}]")
        )

    if not result["content"] and "structuredContent" in result:
        return json.dumps(result["structuredContent"], indent=2, ensure_ascii=False)
    return "\n".join(map(described, result["content"]))


async def _test(api: ControlApi, options: Options) -> int:
    if options.args is not None and not options.tool:
        raise UsageError("--args needs --tool")
    probe = await api.probe(options.server, options.tool, options.args)
    live = next(server for server in await api.servers() if server.name == options.server)
    passed = probe.problem is None and not (probe.result or {}).get("isError")
    if options.json:
        show_json(
            {
                "ok": passed,
                "error": probe.problem.text if probe.problem else None,
                "seconds": probe.seconds,
                "protocol": probe.protocol or None,
                "executable": probe.executable or None,
                "tools": [detail.tool.name for detail in probe.tools],
                "result": probe.result,
                "live_state": live.state,
            }
        )
        return 0 if passed else 1
    if probe.protocol:
        show(f"Test connection: connected in {probe.seconds:.2f} s, protocol {probe.protocol}")
        if probe.executable:
            show(f"Executable: {probe.executable}")
        names = (d.tool.name + (" (flagged)" if d.tool.flagged else "") for d in probe.tools)
        show(f"{len(probe.tools)} tools: {', '.join(names)}")
    show(f"Live connection: {live.state}, breaker {live.breaker.state}")
    if probe.result:
        show(_readable(probe.result))
    if probe.problem:
        tell(f"The test failed. {worded(probe.problem)}")
    return 0 if passed else 1


async def _reset(api: ControlApi, options: Options) -> int:
    await api.reset_breaker(options.server)
    return report_done(
        f"The breaker of {options.server} is closed.", {"breaker": "closed"}, options
    )


async def _restart(api: ControlApi, options: Options) -> int:
    await api.restart(options.server)
    return report_done(f"{options.server} is connecting.", {"restarted": [options.server]}, options)


async def _reload(api: ControlApi, options: Options) -> int:
    touched = await api.reload()
    text = (
        f"Reloaded: {', '.join(touched)}."
        if touched
        else "Reloaded. Every server matches the config."
    )
    return report_done(text, {"restarted": touched}, options)
