"""Calls to one server while another misbehaves. A direct server shows what the machine adds."""

import itertools
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.bench.bare_client import over_pipes
from tests.bench.harness import compare, scratch_home
from tests.support import bulky
from tests.support.agents import relay_arguments
from tests.support.panel import PROGRAM, write_config
from tests.support.servers import entry, everything, node, puppet

_SECONDS, _TURNS, _BETWEEN_CALLS = 3, 3, 0.002


def flooding(_):
    notice = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n'
    return "emit", {"stdout": notice, "stderr": "flood\n", "times": 5000}


def failing(_):
    return "send", {"shape": "failed words", "count": 4 * 2**20 // len(bulky.WORDS)}


def changing(turn):
    words = f"Reads record {{0}} of shop {turn}. It gives the price and stock of item {{0}}."
    tools = [
        {"name": f"t{n}", "description": words.format(n), "inputSchema": {}} for n in range(2000)
    ]
    return "set_tools", {"tools": ["set_tools", *tools]}


TROUBLES = {
    "a flood of notices and log lines": ("flooder", flooding),
    "errors of 4 MB, one after another": ("failer", failing),
    "2,000 tools, scanned again and again": ("changer", changing),
}


def make_trouble(home, what):
    """In a process of its own, so that its text does not stall the one that measures."""
    server, call = TROUBLES[what]
    with over_pipes([PROGRAM, *relay_arguments(home, server)]) as agent:
        (home.path / "begun").touch()
        end = time.monotonic() + _SECONDS
        for turn in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            tool, arguments = call(turn + time.time())
            assert agent.call(tool, arguments)[1].get("isError", False) == (call is failing)
            if call is changing:
                agent.await_notice("notifications/tools/list_changed")


def call_both(clients, times):
    end = time.monotonic() + _SECONDS
    while time.monotonic() < end:
        for client, taken in zip(clients, times, strict=True):
            seconds, result = client.call("echo", {"message": "hi"})
            assert result["content"][0]["text"] == "Echo: hi"
            taken.append(seconds * 1000)
            time.sleep(_BETWEEN_CALLS)


def slowest_percent(times):
    return statistics.quantiles(times, n=100)[-1]


def beside(what, home, clients, elsewhere):
    quiet, troubled = ([], []), ([], [])
    for _ in range(_TURNS):
        call_both(clients, quiet)
        trouble = elsewhere.submit(make_trouble, home, what)
        while not (home.path / "begun").exists() and not trouble.done():
            time.sleep(0.01)
        call_both(clients, troubled)
        trouble.result()
        (home.path / "begun").unlink()
        time.sleep(1)
    ours, direct = (tuple(map(slowest_percent, each)) for each in zip(troubled, quiet, strict=True))
    compare(f"Slowest 1% beside {what}, against quiet", *ours, "ms", 3)
    compare("  The same for a direct server", *direct, "ms", None)
    compare("  Our slowest call, against its slowest", *map(max, troubled), "ms", None)


def main():
    with scratch_home() as home, ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
        failer = entry([sys.executable, bulky.__file__])
        others = {"flooder": puppet(), "failer": failer, "changer": puppet()}
        write_config(home, {"good": everything(), **others})
        with (
            over_pipes([PROGRAM, *relay_arguments(home, "good")]) as routed,
            over_pipes(node("mcp-server-everything", "stdio")) as direct,
        ):
            call_both((routed, direct), ([], []))
            for what in TROUBLES:
                beside(what, home, (routed, direct), elsewhere)


if __name__ == "__main__":
    main()
