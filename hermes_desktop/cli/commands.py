"""How a command is declared."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from hermes_desktop.control.api import ControlApi
from hermes_desktop.control.client import connect
from hermes_desktop.model.home import Home

Options = argparse.Namespace
Run = Callable[[Home, Options], int]
WithService = Callable[[ControlApi, Options], Awaitable[int]]


def add_common_options(parser: argparse.ArgumentParser, default: Any = argparse.SUPPRESS) -> None:
    """These go before or after the command, so only the top parser has defaults."""
    group = parser.add_argument_group("general options")
    group.add_argument("--home", metavar="DIR", default=default, help="the Hermes home")
    group.add_argument("-p", "--profile", default=default, help="a Hermes profile")
    group.add_argument("--config", metavar="FILE", default=default, help="another config file")
    group.add_argument("--json", action="store_true", default=default, help="print JSON")
    group.add_argument("-y", "--yes", action="store_true", default=default, help="do not ask")


class Commands:
    def __init__(self, parser: argparse.ArgumentParser, *, required: bool = False) -> None:
        self._parsers = parser.add_subparsers(
            metavar="COMMAND", title="commands", required=required
        )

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


def run_with_service(home: Home, options: Options, handler: WithService) -> int:
    async def session() -> int:
        async with await connect(home) as client:
            return await handler(client.api, options)

    return asyncio.run(session())
