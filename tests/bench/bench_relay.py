"""What routing costs and saves, with eight real npm servers."""

import asyncio
import contextlib
import statistics
import subprocess
import time

import psutil
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from hermes_desktop.control import launch
from tests.bench.harness import (
    compare,
    hermes_discovery,
    median_of,
    npm_servers,
    pss,
    scratch_home,
    service_of,
)
from tests.support.agents import raw_agent, relay_arguments
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import installed, node

_PROXY = """
import asyncio, sys
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

async def main():
    async with Client(StdioTransport(sys.argv[1], sys.argv[2:])) as client:
        await create_proxy(client).run_stdio_async(show_banner=False)

asyncio.run(main())
"""


async def echo_milliseconds(commands):
    """Median by route. The routes take turns, so that a busy moment hits all alike."""
    async with contextlib.AsyncExitStack() as stack:
        clients = []
        for program, *arguments in commands:
            quiet = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
            process = StdioServerParameters(command=program, args=arguments, env=quiet)
            transport = stdio_client(process, errlog=subprocess.DEVNULL)
            clients.append(await stack.enter_async_context(Client(transport, mode="legacy")))
        times = [[] for _ in clients]
        for _ in range(10):
            for client, taken in zip(clients, times, strict=True):
                for _ in range(60):
                    started = time.perf_counter()
                    result = await client.call_tool("echo", {"message": "hi"})
                    taken.append((time.perf_counter() - started) * 1000)
                    assert result.content[0].text == "Echo: hi"
    return [statistics.median(taken[60:]) for taken in times]


async def memory(home, names):
    service = service_of(home)
    servers = [each for each in service.children() if each.name() == "node"]
    assert len(servers) == len(names)
    before = pss([service])
    async with contextlib.AsyncExitStack() as stack:
        agents = [await stack.enter_async_context(raw_agent(home, name)) for name in names]
        for agent in agents:
            assert await agent.tool_names()
        relays = [psutil.Process(agent.process.pid) for agent in agents]
        compare("One relay's RSS, against 15 MB", relays[0].memory_info().rss / 2**20, 15, "MB", 1)
        added = pss([service, *relays]) - before
        compare("A further agent's PSS, against its own servers", added, pss(servers), "MB", 0.25)


async def cold_listing(home, names):
    async def listed(name):
        async with raw_agent(home, name) as agent:
            assert await agent.tool_names()
            return time.perf_counter() - started

    launch.stop_service(home)
    started = time.perf_counter()
    return max(await asyncio.gather(*map(listed, names)))


def main():
    with scratch_home() as home, scratch_home() as unrouted:
        write_config(home, servers := npm_servers(home, 8))
        write_config(unrouted, servers)
        cli(home, "route", "--all", "--yes")
        cli(home, "list", "--wait")
        turns = [
            [hermes_discovery(each).after_imports for each in (home, unrouted)] for _ in range(7)
        ]
        warm, direct = map(statistics.median, zip(*turns, strict=True))
        compare("Hermes' discovery through a warm service, against direct", warm, direct, "s", 0.25)
        server = node("mcp-server-everything", "stdio")
        proxy = [installed("fastmcp", "bin", "python"), "-c", _PROXY, *server]
        relay = [PROGRAM, *relay_arguments(home, "s0", "--errors-as-text")]
        plain, routed, proxied = asyncio.run(echo_milliseconds([server, relay, proxy]))
        compare("A routed echo call, against a direct one", routed, plain, "ms", 2)
        compare("A routed echo call, against a connected fastmcp proxy", routed, proxied, "ms", 1)
        asyncio.run(memory(home, servers))
        cold = median_of(lambda: asyncio.run(cold_listing(home, servers)))
        compare("Eight relays list their tools from a cold start, against 1 s", cold, 1, "s", 1)


if __name__ == "__main__":
    main()
