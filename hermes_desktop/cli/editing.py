"""Commands that change the config."""

import argparse
import json
import os
import re

from hermes_desktop.cli.commands import Commands, Options, run_with_service
from hermes_desktop.cli.console import UsageError, advised, confirm, report_edit, tell, worded
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.addresses import is_meant_as_address
from hermes_desktop.model.messages import Json
from hermes_desktop.model.remote import Place
from hermes_desktop.model.selection import WRITES
from hermes_desktop.platform.commands import split_command_line
from hermes_desktop.platform.terminal import has_terminal

_SUBSTITUTION = re.compile(r"([\w-]+=)?(\$\(|`)")
_PRESETS: dict[str, Json] = {"codex": {"command": "codex", "args": ["mcp-server"]}}
_OUR_FLAGS = frozenset(
    {"--command", "--url", "--transport", "--env", "--header", "--preset", "--auth", "--timeout"}
    | {"--connect-timeout", "--home", "--json", "--yes"}
)


def register(commands: Commands) -> None:
    parser = commands.local("add", "Add a server", _add)
    parser.add_argument("server")
    parser.add_argument("--command", help='the program, or a whole line such as "npx -y pkg"')
    parser.add_argument(
        "--args",
        action="append",
        metavar="ARG ...",
        help="its arguments; after `--args --`, all the rest",
    )
    parser.add_argument("--url", help="a remote server's address")
    parser.add_argument(
        "--transport",
        choices=("stdio", "http", "streamable-http", "sse", "websocket"),
        help="only if the command or the address does not tell it",
    )
    parser.add_argument(
        "--env",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="variables for its process",
    )
    parser.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="sent with each request; may be repeated",
    )
    parser.add_argument("--auth", choices=("oauth",), help="it needs a sign-in")
    parser.add_argument("--timeout", type=_seconds, help="seconds that a call may take")
    parser.add_argument("--connect-timeout", type=_seconds, help="seconds that connecting may take")
    parser.add_argument("--preset", choices=sorted(_PRESETS), help="a ready-made entry")

    commands.add("remove", "Remove a server; `undo` brings it back", _remove).add_argument("server")
    for name, enabled in (("enable", True), ("disable", False)):
        parser = commands.add(
            name, f"Switch a server or a tool {'on' if enabled else 'off'}", _switch
        )
        parser.add_argument("server")
        parser.add_argument("--tool", action="append", help="this tool; may be repeated")
        parser.add_argument("--agent", metavar="NAME", help="for this agent only")
        parser.set_defaults(enabled=enabled)
    commands.add("undo", "Take back the latest change to the config", _undo)

    parser = commands.add("set", "Set a panel option, such as hold, read_only or ask", _set)
    parser.add_argument("key")
    parser.add_argument("value", help="true, false, default, or any JSON")
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("--server", help="for this server; else under mcp.desktop")
    whose.add_argument("--agent", metavar="NAME", help="for this agent: read_only, or ask")


def bind_server_arguments(arguments: list[str]) -> list[str]:
    """Tie each word after `add --args` to that flag, since many of them start with a dash."""
    if "--args" not in arguments or "add" not in arguments[: arguments.index("--args")]:
        return arguments
    start = arguments.index("--args")
    if arguments[start - 1 : start] == ["add"] or {"call", "test"} & set(
        arguments[: arguments.index("add")]
    ):
        return arguments
    rest = arguments[start + 1 :]
    if rest[:1] == ["--"]:
        own, rest = rest[1:], []
    else:
        end = next((index for index, word in enumerate(rest) if word in _OUR_FLAGS), len(rest))
        own, rest = rest[:end], rest[end:]
    return [*arguments[:start], *(f"--args={word}" for word in own), *rest]


def _seconds(text: str) -> float:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a number of seconds") from None


def _add(home: Place, options: Options) -> int:
    settings = _settings(options)
    if not options.host and any(each.partition("=")[0] == "--host" for each in options.args or ()):
        tell("After --args, --host is the server's own. For another machine, put it before `add`.")

    async def add(api: ControlApi, options: Options) -> int:
        result = await api.add(options.server, settings)
        for warning in await api.warnings():
            if warning.server == options.server:
                tell(worded(warning.message))
        done = advised(
            f"Added {options.server}. Try it with `hermes-desktop test {options.server}`."
        )
        if any(s.name == options.server and not s.lock.refusal for s in await api.servers()):
            done += advised(f" `hermes-desktop lock {options.server}` keeps it at today's version.")
        return report_edit(result, done, options)

    return run_with_service(home, options, add)


def _settings(options: Options) -> Json:
    if options.url and (options.command or options.args):
        raise UsageError("give --url or --command, not both")
    if options.url:
        settings: Json = {"url": options.url}
    else:
        settings = _command(options)
    remote = options.transport not in (None, "stdio") or options.header or options.auth
    if (remote and not options.url) or (
        options.url and (options.transport == "stdio" or options.env)
    ):
        raise UsageError(
            "--header, --auth and remote transports go with --url; --env and stdio with --command"
        )
    optional = {
        "transport": options.transport if options.transport in ("sse", "websocket") else None,
        "env": dict(_pair(text, "=", "--env NAME=VALUE") for text in options.env),
        "headers": dict(_pair(text, ":=", "--header 'NAME: VALUE'") for text in options.header),
        "auth": options.auth,
        "timeout": options.timeout,
        "connect_timeout": options.connect_timeout,
    }
    return settings | {key: value for key, value in optional.items() if value not in (None, {})}


def _command(options: Options) -> Json:
    preset = _PRESETS.get(options.preset, {})
    if options.command:
        command, *arguments = _split(options.command, here=not options.host)
    elif preset:
        command, arguments = preset["command"], []
    else:
        raise UsageError("give --command, --url or --preset")
    arguments = arguments + (options.args or []) or list(preset.get("args", ()))
    return {"command": command} | ({"args": arguments} if arguments else {})


def _split(line: str, *, here: bool) -> list[str]:
    if here and os.path.isfile(line):
        return [os.path.abspath(line) if os.sep in line else line]
    if is_meant_as_address(line):
        raise UsageError("--command looks like an address: give it as --url https://HOST/PATH")
    try:
        words = split_command_line(line)
    except ValueError as error:
        raise UsageError(f"--command cannot be split: {error}") from None
    if not words:
        raise UsageError("--command is empty")
    if "-c" not in words and any(map(_SUBSTITUTION.match, words)):
        raise UsageError(
            "$(...) and `...` need a shell, and servers have none: use ${NAME} instead"
        )
    return words


def _pair(text: str, separators: str, usage: str) -> tuple[str, str]:
    at = min((text.index(each) for each in separators if each in text), default=0)
    if not at:
        raise UsageError(f"write it as {usage}")
    value = text[at + 1 :]
    return text[:at].strip(), value.strip() if ":" in separators else value


async def _remove(api: ControlApi, options: Options) -> int:
    if has_terminal():
        tell((await api.remove(options.server, True)).diff)
        confirm(f"Remove {options.server}?", options)
    done = advised(f"Removed {options.server}. `hermes-desktop undo` brings it back.")
    return report_edit(await api.remove(options.server), done, options)


async def _switch(api: ControlApi, options: Options) -> int:
    word = "on" if options.enabled else "off"
    agent, server, enabled = options.agent, options.server, options.enabled
    word += "" if agent is None else f" for {agent}"
    if not options.tool:
        result = await (
            api.set_enabled(server, enabled)
            if agent is None
            else api.set_agent_server(agent, server, enabled)
        )
        return report_edit(result, f"{server} is {word}.", options)
    if not await api.tools(options.server):
        await api.look([options.server], True)
    if agent is None:
        result = await api.set_tools_enabled(server, options.tool, enabled)
    else:
        result = await api.set_agent_tools(agent, server, options.tool, enabled)
    return report_edit(result, f"Switched {word}: {', '.join(options.tool)}.", options)


async def _undo(api: ControlApi, options: Options) -> int:
    label = (await api.panel()).undo_label
    return report_edit(await api.undo(), f"Undone: {label.headline if label else ''}.", options)


async def _set(api: ControlApi, options: Options) -> int:
    try:
        value = None if options.value == "default" else json.loads(options.value)
    except ValueError:
        value = options.value
    if options.agent is None:
        result = await api.set_option(options.server, options.key, value)
    elif options.key == "read_only" and value in (True, False, None):
        result = await api.set_agent_read_only(options.agent, bool(value))
    elif options.key == "ask" and value in (WRITES, False, None):
        result = await api.set_agent_asks(options.agent, bool(value))
    else:
        raise UsageError("with --agent, use `read_only true|false` or `ask writes|false`")
    done = f"{options.key} {'has its default again' if value is None else 'is set'}."
    return report_edit(result, done, options)
