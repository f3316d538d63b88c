"""A call from a bare client, beside a direct one, a byte copier and other gateways."""

import contextlib
import functools
import json
import os
import shlex
import statistics
import subprocess
import sys

from tests.bench import least_proxy
from tests.bench.bare_client import OverHttp, over_pipes
from tests.bench.harness import compare, scratch_home
from tests.support.agents import relay_arguments
from tests.support.hermes import hermes_environment
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import (
    entry,
    everything,
    free_port,
    installed_program,
    listening,
    node,
)

WARM_UP_CALLS = 3000
_COPIER = ["sh", "-c", 'cat | "$@" | cat', "sh"]
_LEAST = [sys.executable, least_proxy.__file__]
_FASTMCP_PROXY = """
import asyncio, sys
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

async def main():
    async with Client(StdioTransport(sys.argv[1], sys.argv[2:])) as client:
        await create_proxy(client).run_stdio_async(show_banner=False)

asyncio.run(main())
"""
_HERMES_CALLS = """
import json, time
from tools import mcp_tool
from tools.registry import registry
names = {each.split("__")[1]: each for each in mcp_tool.discover_mcp_tools() if "echo" in each}
times = {server: [] for server in names}
for _ in range(30):
    for server, name in names.items():
        for _ in range(20):
            started = time.perf_counter()
            answer = registry.dispatch(name, {"message": "hi"})
            times[server].append(time.perf_counter() - started)
            assert "Echo: hi" in answer, answer
print(json.dumps(times), flush=True)
mcp_tool.shutdown_mcp_servers()
"""


def through_us(stack, server):
    write_config(home := stack.enter_context(scratch_home()), {"ev": entry(server)})
    return stack.enter_context(over_pipes([PROGRAM, *relay_arguments(home, "ev")]))


def over_http(stack, command):
    stack.enter_context(listening(command(port := free_port()), port))
    return OverHttp(port)


def echo_routes(stack):
    """By name, what makes one call. Each has a server process of its own."""
    server, arguments = node("mcp-server-everything", "stdio"), {"message": "hi"}
    clients = {"ours": through_us(stack, server)}
    os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"
    for name, front in {
        "direct": [],
        "a byte copier": _COPIER,
        "the least proxy": _LEAST,
        "the least proxy behind a copier": _COPIER + _LEAST,
        "mcp-compressor": [installed_program("compressor", "mcp-compressor"), "-n", "ev", "--"],
        "fastmcp": [installed_program("fastmcp", "python"), "-c", _FASTMCP_PROXY],
    }.items():
        clients[name] = stack.enter_context(over_pipes([*front, *server]))
    options = ["--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none"]
    supergateway = node("supergateway", "--stdio", shlex.join(server), *options)
    clients["supergateway"] = over_http(stack, lambda port: [*supergateway, "--port", str(port)])
    proxy = [installed_program("mcp-proxy", "mcp-proxy"), "--host=127.0.0.1", "--log-level=ERROR"]
    clients["mcp-proxy"] = over_http(stack, lambda port: [*proxy, f"--port={port}", "--", *server])
    calls = dict.fromkeys(clients, ("echo", arguments))
    calls["mcp-compressor"] = "ev_invoke_tool", {"tool_name": "echo", "tool_input": arguments}
    return {name: functools.partial(each.call, *calls[name]) for name, each in clients.items()}


def in_turns(routes, turns, calls):
    """Seconds by route. They take turns, so that a busy moment hits all alike."""
    times = {name: [] for name in routes}
    for _ in range(turns):
        for name, call in routes.items():
            for _ in range(calls):
                taken, result = call()
                assert "Echo: hi" in result["content"][0]["text"], result
                times[name].append(taken)
    return times


def echo():
    runs = {"fresh": [], "warm": []}
    for _ in range(3):
        with contextlib.ExitStack() as stack:
            routes = echo_routes(stack)
            in_turns(routes, 1, 5)
            runs["fresh"].append(in_turns(routes, 10, 20))
            in_turns(routes, 1, WARM_UP_CALLS)
            runs["warm"].append(in_turns(routes, 20, 100))
    for state, found in runs.items():
        ms = {k: statistics.median(t for run in found for t in run[k]) * 1000 for k in found[0]}
        for name in [each for each in ms if each != "ours"]:
            goal = 0.8 if name == "mcp-compressor" else None
            compare(
                f"An echo call, {state} server, against {name}", ms["ours"], ms[name], "ms", goal
            )


def from_hermes():
    with scratch_home() as home:
        least = entry([*_COPIER, *_LEAST, *node("mcp-server-everything", "stdio")])
        write_config(home, {"routed": everything(), "direct": everything(), "least": least})
        cli(home, "route", "routed", "--yes")
        command = [installed_program("hermes", "python"), "-c", _HERMES_CALLS]
        printed = subprocess.check_output(command, env=hermes_environment(home))
    times = json.loads(printed.splitlines()[-1])
    ms = {name: statistics.median(each) * 1000 for name, each in times.items()}
    compare("An echo call from Hermes, against direct", ms["routed"], ms["direct"], "ms", 1.5)
    compare("  The least proxy behind a copier, likewise", ms["least"], ms["direct"], "ms", None)


def large_result():
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(scratch_home()).path
        (file := folder / "large.txt").write_text("Words on a line of ordinary length.\n" * 139_000)
        server = node("mcp-server-filesystem", folder)  # It sends the text twice.
        clients = through_us(stack, server), stack.enter_context(over_pipes(server))
        turns = [
            [each.call("read_text_file", {"path": os.fspath(file)}) for each in clients]
            for _ in range(21)
        ]
    assert all(ours[1] == direct[1] for ours, direct in turns)
    ours, direct = (statistics.median(turn[n][0] for turn in turns[1:]) * 1000 for n in (0, 1))
    compare("A 10 MB result, against direct", ours, direct, "ms", 1.5)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("echo", "from_hermes", "large_result"):
        globals()[name]()
