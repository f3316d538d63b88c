"""What routing costs and saves, with eight real npm servers."""

import asyncio
import contextlib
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
from tests.support.panel import cli, write_config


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
        compare("Hermes' discovery through a warm service, against direct", warm, direct, "s", 0.15)
        asyncio.run(memory(home, servers))
        cold = median_of(lambda: asyncio.run(cold_listing(home, servers)))
        compare("Eight relays list their tools from a cold start, against 1 s", cold, 1, "s", 1)


if __name__ == "__main__":
    main()
