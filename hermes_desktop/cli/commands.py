"""How a command is declared."""

import argparse
import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Any

from hermes_desktop.cli.console import tell, worded
from hermes_desktop.control.api import ControlApi
from hermes_desktop.control.client import Client, connect
from hermes_desktop.model.home import Home
from hermes_desktop.model.remote import Place, Remote

Options = argparse.Namespace
Run = Callable[[Place, Options], int]
WithService = Callable[[ControlApi, Options], Awaitable[int]]


def add_common_options(parser: argparse.ArgumentParser, default: Any = argparse.SUPPRESS) -> None:
    """These go before or after the command, so only the top parser has defaults."""
    group = parser.add_argument_group("general options")
    group.add_argument("--home", metavar="DIR", default=default, help="the Hermes home")
    group.add_argument("-p", "--profile", default=default, help="a Hermes profile")
    group.add_argument("--config", metavar="FILE", default=default, help="another config file")
    group.add_argument("--host", metavar="DEST", default=default, help="a machine, over SSH")
    group.add_argument(
        "--remote-program", metavar="PATH", default=default, help="hermes-desktop on that machine"
    )
    group.add_argument("--json", action="store_true", default=default, help="print JSON")
    group.add_argument("-y", "--yes", action="store_true", default=default, help="do not ask")


class Commands:
    def __init__(self, parser: argparse.ArgumentParser, *, required: bool = False) -> None:
        self._parsers = parser.add_subparsers(
            metavar="COMMAND", title="commands", required=required
        )

    def at_home(
        self, name: str, summary: str, run: Callable[[Home, Options], int]
    ) -> argparse.ArgumentParser:
        """Add a command that runs on the machine that has the home."""

        def there(home: Place, options: Options) -> int:
            return run_over_there(home, options) if isinstance(home, Remote) else run(home, options)

        return self.local(name, summary, there)

    def local(self, name: str, summary: str, run: Run | None) -> argparse.ArgumentParser:
        """Add a command that runs in this process."""
        parser = self._parsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        add_common_options(parser)
        parser.set_defaults(run=run)
        return parser

    def add(self, name: str, summary: str, handler: WithService) -> argparse.ArgumentParser:
        """Add a command that the service carries out."""
        return self.local(
            name, summary, lambda home, options: run_with_service(home, options, handler)
        )

    def group(self, name: str, summary: str) -> "Commands":
        return Commands(self.local(name, summary, None), required=True)


def run_with_service(home: Place, options: Options, handler: WithService) -> int:
    async def session() -> int:
        async with await _connect(home) as client:
            if client.note:
                tell(worded(client.note))
            return await handler(client.api, options)

    return asyncio.run(session())


def run_over_there(remote: Remote, options: Options, feed: bytes | None = None) -> int:
    """Run the command as it was typed, on that machine."""
    from hermes_desktop.control.ssh.client import run_there

    return asyncio.run(run_there(remote, options.typed, feed))


def as_path(typed: str, options: Options) -> str:
    """For the service. A path on another machine is that machine's to complete."""
    return typed if options.host else os.path.abspath(os.path.expanduser(typed))


async def _connect(home: Place) -> Client:
    if isinstance(home, Home):
        return await connect(home)
    from hermes_desktop.control.ssh.client import connect_over_ssh

    return await connect_over_ssh(home)
