"""Driving the product: through its command line, or its control API."""

import asyncio
import contextlib
import json
import os
import subprocess

import yaml

from hermes_desktop.control.client import connect
from hermes_desktop.model.timing import Timing
from hermes_desktop.service.host import serve
from tests.support.system import PROGRAM
from tests.support.waiting import eventually

QUICK = Timing(first_backoff=0.02)


def write_config(home, servers, **sections):
    text = yaml.safe_dump({"mcp_servers": servers, **sections}, sort_keys=False, width=10**6)
    home.config.write_text(text, "utf-8")


def read_config(home):
    return yaml.safe_load(home.config.read_text("utf-8"))


def cli(home, *arguments, status=0, stdin="", **environment):
    command = [PROGRAM, "--home", str(home.path), *map(str, arguments)]
    # As bytes, or Windows would change the input's line ends.
    done = subprocess.run(
        command, input=stdin.encode(), capture_output=True, env=os.environ | environment
    )
    done.stdout, done.stderr = (
        each.decode().replace(os.linesep, "\n") for each in (done.stdout, done.stderr)
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def cli_json(home, *arguments, **options):
    return json.loads(cli(home, "--json", *arguments, **options).stdout)


def text_of(result):
    return "\n".join(block.get("text", "") for block in result["content"])


class Panel:
    """The control API, with a few waits added."""

    def __init__(self, home, api, updates):
        self.home = home
        self.api = api
        self.updates = updates

    def __getattr__(self, name):
        return getattr(self.api, name)

    async def server(self, name):
        return next(each for each in await self.api.servers() if each.name == name)

    async def reaches(self, name, state):
        async def arrived():
            return [s for s in await self.api.servers() if (s.name, s.state) == (name, state)]

        return (await eventually(arrived))[0]

    async def text(self, server, tool, /, **arguments):
        return text_of(await self.api.call(server, tool, arguments))

    async def data(self, server, tool, /, **arguments):
        return json.loads(await self.text(server, tool, **arguments))

    async def tool_names(self, server):
        return [tool.name for tool in await self.api.tools(server) if not tool.helper]

    async def warned(self, kind):
        return [each for each in await self.api.warnings() if each.kind == kind]


@contextlib.asynccontextmanager
async def running_panel(home, timing=QUICK, look=True):
    """The real service on this loop, and a client of it."""
    ready, updates = asyncio.Event(), []
    service = asyncio.create_task(serve(home, ready, timing=timing))
    try:
        await eventually(lambda: ready.is_set() or service.done())
        async with await connect(home, start=False, on_update=updates.append) as client:
            if look:
                await client.api.look(None, True)
            yield Panel(home, client.api, updates)
    finally:
        service.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await service
