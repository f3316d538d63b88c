"""Commands that put the panel in an agent's call path, and take it out."""

import argparse
import functools
import sys

from hermes_desktop.cli.commands import Commands, Options, as_path
from hermes_desktop.cli.console import advised, edit_after_preview, tell
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.home import Home
from hermes_desktop.model.views import EditResult


def register(commands: Commands) -> None:
    target = _one_or_all(
        commands.add("route", "Make Hermes reach a server through the panel", _route)
    )
    target.add_argument(
        "--stop-auto-reload",
        action="store_true",
        help="instead, stop Hermes from reconnecting everything on each edit",
    )
    _one_or_all(commands.add("unroute", "Let Hermes connect to a server directly again", _unroute))

    commands.add(
        "leave", "Make Hermes and other apps work without this program", _leave
    ).add_argument(
        "--move-secrets",
        action="store_true",
        help="also write the secrets that servers need to Hermes' .env, as plain text",
    )

    parser = commands.at_home("connect", "Be a stdio MCP server that stands for a server", _connect)
    _one_or_all(parser)
    parser.add_argument(
        "--errors-as-text", action="store_true", help="hand failures on as marked text"
    )
    parser.add_argument("--agent", metavar="NAME", type=_agent, help="who is calling")
    parser.add_argument(
        "--plain-names", action="store_true", help="with --all, name tools SERVER_TOOL"
    )


def _agent(name: str) -> str:
    if not name.strip():
        raise argparse.ArgumentTypeError("the name is empty: give one, such as cursor")
    return name


def _one_or_all(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("server", nargs="?")
    group.add_argument("--all", action="store_true", help="every server")
    return group


async def _route(api: ControlApi, options: Options) -> int:
    if options.stop_auto_reload:
        done = "Hermes now reloads its servers only on /reload-mcp."
        return await edit_after_preview(api.stop_auto_reload, done, options)
    names = None if options.all else [options.server]
    if sys.stderr.isatty():
        tell("Starting each server, to compare its tools with those that Hermes gets...")
    route = functools.partial(api.route, names, folder=as_path("", options))
    status = await edit_after_preview(route, "Routed.", options)
    # Connect now, so that the tools are stored before Hermes first asks for them.
    await api.look([each.name for each in await api.servers() if each.routed])
    if (await api.panel()).hermes_auto_reloads:
        tell(
            advised(
                "Each edit makes an open Hermes chat reconnect all its servers. "
                "`hermes-desktop route --stop-auto-reload` ends that."
            )
        )
    return status


async def _unroute(api: ControlApi, options: Options) -> int:
    names = None if options.all else [options.server]
    for server in await api.servers():
        if server.offer_routing and options.server in (None, server.name):
            await api.keep_direct(server.name)
            tell(f"{server.name} stays direct.")
    return await edit_after_preview(functools.partial(api.unroute, names), "Unrouted.", options)


async def _leave(api: ControlApi, options: Options) -> int:
    async def edit(preview: bool) -> EditResult:
        departure = await api.leave_panel(options.move_secrets, preview)
        if preview and departure.secrets and not options.move_secrets:
            keys = ", ".join(departure.secrets)
            tell(f"With --move-secrets, these would go to {departure.dotenv}: {keys}.")
        return departure.edit

    return await edit_after_preview(edit, "Left the panel.", options)


def _connect(home: Home, options: Options) -> int:
    from hermes_desktop.relay import Relay

    agent, plain = options.agent, options.plain_names
    return Relay(home, options.server, options.errors_as_text, agent=agent, plain_names=plain).run()
