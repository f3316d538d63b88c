"""What routing costs and saves, with eight real npm servers."""

import asyncio
import contextlib
import json
import statistics
import time

import psutil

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
from tests.support.agents import raw_agent
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import entry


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


def instant_server():
    """`sed`, answering from a script. What is left of a discovery is Hermes' own work."""
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
    results = {
        "initialize": greeting | {"serverInfo": {"name": "instant", "version": "1"}},
        "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
    }
    reply = r'{"jsonrpc":"2.0","id":\1,"result":%s}'
    rules = (
        f's|.*"{method}".*"id":([0-9]+).*|{reply % json.dumps(result)}|p'
        for method, result in results.items()
    )
    return entry(["sed", "-unE", ";".join(rules)])


def discovery(home, servers):
    routes = {
        "direct": servers,
        "one relay for all": {"all": entry([PROGRAM, "connect", "--all", *home.arguments])},
        "servers that cost nothing": {name: instant_server() for name in servers},
    }
    with contextlib.ExitStack() as stack:
        homes = {name: stack.enter_context(scratch_home()) for name in routes}
        for name, each in homes.items():
            write_config(each, routes[name])
        homes["a warm service"] = home
        turns = [{name: hermes_discovery(each) for name, each in homes.items()} for _ in range(7)]
    seconds = {name: statistics.median(t[name].after_imports for t in turns) for name in homes}
    direct = seconds.pop("direct")
    for name, taken in seconds.items():
        goal = 0.15 if homes[name] is home else None
        compare(f"Hermes' discovery with {name}, against direct", taken, direct, "s", goal)


def main():
    with scratch_home() as home:
        write_config(home, servers := npm_servers(home, 8))
        cli(home, "route", "--all", "--yes")
        cli(home, "list", "--wait")
        discovery(home, servers)
        asyncio.run(memory(home, servers))
        cold = median_of(lambda: asyncio.run(cold_listing(home, servers)))
        compare("Eight relays list their tools from a cold start, against 1 s", cold, 1, "s", 1)


if __name__ == "__main__":
    main()
