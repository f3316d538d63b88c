"""The service and the command line: starting, growing and lasting."""

import asyncio
import itertools
import json
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from hermes_desktop.control import launch
from hermes_desktop.engine.calls.history import History
from hermes_desktop.model.activity import CallQuery, CallRecord, Outcome
from tests.bench.harness import (
    Connecting,
    compare,
    connecting,
    hermes_discovery,
    median_of,
    npm_servers,
    pss,
    scratch_home,
    seconds_of,
    service_of,
)
from tests.support import bulky
from tests.support.agents import raw_agent, sdk_agent
from tests.support.hermes import hermes
from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import entry, puppet
from tests.support.waiting import eventually


def connect_all(home):
    servers = cli_json(home, "list", "--wait")["servers"]
    assert {each["state"] for each in servers} == {"connected"}


def listing():
    with scratch_home() as home:
        write_config(home, npm_servers(home, 8))
        connect_all(home)
        ours = median_of(lambda: seconds_of(lambda: cli(home, "list", "--json")), 9)
        theirs = median_of(lambda: seconds_of(lambda: hermes(home, "mcp", "list")), 9)
        compare("`list --json`, against `hermes mcp list`", ours, theirs, "s", 0.25)


def cold_connect():
    """Ours always counts from launch: the command, the service and loading the SDK."""

    def ours():
        try:
            return seconds_of(lambda: connect_all(home))
        finally:
            launch.stop_service(home)

    with scratch_home() as home:
        write_config(home, servers := npm_servers(home, 30))
        bare_sdk = [sys.executable, "-m", "tests.bench.bare_sdk", json.dumps(servers)]
        runs = [(ours(), hermes_discovery(home), connecting(bare_sdk)) for _ in range(5)]
    mine, hermes_runs, sdk_runs = zip(*runs, strict=True)
    for name, theirs, goal in (("Hermes", hermes_runs, 1), ("the bare SDK", sdk_runs, 1.2)):
        for start, times in zip(Connecting._fields, zip(*theirs, strict=True), strict=True):
            work = f"Cold connect of 30 servers, against {name} {start.replace('_', ' ')}"
            compare(work, statistics.median(mine), statistics.median(times), "s", goal)


def cost_of(servers, tools):
    with scratch_home() as home:
        write_config(home, {f"s{number}": puppet({"generate": tools}) for number in range(servers)})
        return seconds_of(lambda: (connect_all(home), cli(home, "tools", "--json"))), pss(
            [service_of(home)]
        )


async def history_seconds(count):
    with scratch_home() as home:
        history, started = History(home), time.perf_counter()
        for number in range(count):
            history.add(CallRecord(number, "agent", f"s{number % 8}", "echo", 1, Outcome.OK))
        await history.calls(CallQuery(text="absent"))
        await history.buckets(CallQuery(), 600)
        taken = time.perf_counter() - started
        await history.close()
        return taken, (home.data / "activity.db").stat().st_size / 2**20


def growth():
    for what, small, large in (
        ("servers (200 against 20)", cost_of(20, 5), cost_of(200, 5)),
        ("tools (10,000 against 1,000)", cost_of(2, 500), cost_of(2, 5000)),
        (
            "history (50,000 against 5,000)",
            *(asyncio.run(history_seconds(n)) for n in (5000, 50_000)),
        ),
    ):
        compare(f"Ten times the {what}: time", large[0], small[0], "s", 12)
        compare(f"Ten times the {what}: size", large[1], small[1], "MB", 12)


def big_jobs():
    words = bulky.WORDS * (times := 16 * 2**20 // len(bulky.WORDS))
    links = " ".join(f"https://h{number}.test/" for number in range(60_000))
    tools = [
        {"name": f"t{n}", "description": f"Reads record {n} of the shop. " * 8, "inputSchema": {}}
        for n in range(5000)
    ]
    return {
        "a 16 MB argument and error": ("fail", {"text": words}),
        "a 16 MB argument and log": ("emit", {"log": words}),
        "a 16 MB error": ("send", {"shape": "failed words", "count": times}),
        "a 16 MB log message": ("send", {"shape": "logged words", "count": times}),
        "an error of 100,000 blocks": ("send", {"shape": "failed blocks", "count": 100_000}),
        "a result of 100,000 blocks": ("send", {"shape": "blocks", "count": 100_000}),
        "a result of 400,000 rows": ("send", {"shape": "rows", "count": 400_000}),
        "a log of 400,000 items": ("send", {"shape": "log", "count": 400_000}),
        "60,000 links under a URL rule": ("echo", {"text": links}),
        "a scan of 5,000 tools": ("set_tools", {"tools": tools}),
    }


def seconds_of_big_job(home, what):
    """Runs in a process of its own, so that its text does not stall the one that measures."""
    tool, arguments = big_jobs()[what]

    async def job():
        async with raw_agent(home, "bulky" if tool == "send" else "big") as agent:
            started = time.perf_counter()
            failed = (await agent.call(tool, **arguments)).get("isError", False)
            assert failed == ("error" in what)
            if tool == "set_tools":
                await eventually(lambda: agent.heard("notifications/tools/list_changed"))
            return time.perf_counter() - started

    return asyncio.run(job())


async def beside_big_jobs():
    """A service that did the job in one piece would have a ratio of about 1."""
    security = {"url_filters": {"blocked_domains": ["bad.test"]}}
    with scratch_home() as home, ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
        servers = {
            "good": puppet(),
            "big": puppet(),
            "bulky": entry([sys.executable, bulky.__file__]),
        }
        write_config(home, servers, mcp={"security": security})
        connect_all(home)
        async with raw_agent(home, "good") as good:
            for what in big_jobs():
                job, marks = elsewhere.submit(seconds_of_big_job, home, what), [time.perf_counter()]
                while not job.done():
                    await good.call("echo")
                    marks.append(time.perf_counter())
                slowest = max(after - before for before, after in itertools.pairwise(marks))
                work = f"Slowest call beside {what}, against that job"
                compare(work, slowest * 1000, job.result() * 1000, "ms", 0.25)


async def echo_milliseconds(agent, calls):
    times = []
    for _ in range(calls):
        started = time.perf_counter()
        assert (await agent.call_tool("echo", {"message": "hi"})).content[0].text == "Echo: hi"
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


async def endurance(calls=100_000):
    with scratch_home() as home:
        write_config(home, npm_servers(home, 1))
        async with sdk_agent(home, "s0", "--errors-as-text", mode="legacy") as agent:
            service, samples = service_of(home), []
            for _ in range(10):
                latency = await echo_milliseconds(agent, calls // 10)
                samples.append((pss([service]), service.num_fds(), latency))
    # The first two tenths are warm-up; a tenth of slack is the noise of this measure.
    for index, (what, unit) in enumerate(
        (("memory", "MB"), ("descriptors", ""), ("latency", "ms"))
    ):
        compare(
            f"{calls:,} routed calls, last tenth against third: {what}",
            samples[-1][index],
            samples[2][index],
            unit,
            1.1,
        )


if __name__ == "__main__":
    listing()
    cold_connect()
    growth()
    asyncio.run(beside_big_jobs())
    asyncio.run(endurance())
