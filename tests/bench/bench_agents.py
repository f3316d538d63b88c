"""What agents' rules add to a call."""

import asyncio
import contextlib
import json
import statistics
import time

from tests.bench.harness import compare, scratch_home
from tests.support.agents import relay_arguments
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import puppet

TOOLS, SERVERS, AGENTS = 10_000, 10, 20


def rules():
    """Every kind of rule, with long lists, so that the call passes each of them."""
    lists = {
        "include": [f"tool_{number}" for number in range(0, 200, 2)] + ["other_*", "tool_9*"],
        "exclude": [f"tool_{number}" for number in range(1, 100, 2)] + ["*_secret*"],
    }
    own = {"servers": ["s*"], "read_only": True, "ask": ["writes", "delete_*"]}
    return {
        f"agent{agent}": json.loads(json.dumps(own | {"tools": {f"s{agent % SERVERS}": lists}}))
        for agent in range(AGENTS)
    }


async def timed_call(relay, tool, arguments):
    """On the relay's own pipes, since a client's work would hide the difference."""
    params = {"name": tool, "arguments": arguments}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    started = time.perf_counter()
    relay.stdin.write(line.encode() + b"\n")
    reply = await relay.stdout.readline()
    taken, result = time.perf_counter() - started, json.loads(reply)["result"]
    assert not result.get("isError"), result
    return taken, result


async def main():
    async with contextlib.AsyncExitStack() as stack:
        relays = []
        for with_rules in (True, False, False, True):
            home = stack.enter_context(scratch_home())
            servers = {
                f"s{number}": puppet({"generate": TOOLS // SERVERS, "one_at_a_time": True})
                | ({"desktop": {"reads": ["tool_*"]}} if with_rules else {})
                for number in range(SERVERS)
            }
            write_config(home, servers, mcp={"desktop": {"agents": rules() if with_rules else {}}})
            cli(home, "list", "--wait")
            relay = await asyncio.create_subprocess_exec(
                PROGRAM, *relay_arguments(home, "s0", "--agent", "agent0"), stdin=-1, stdout=-1
            )
            stack.push_async_callback(relay.wait)
            stack.callback(relay.stdin.close)
            relays.append((with_rules, relay))
        times = {True: [], False: []}
        for turn in range(101):  # In turns, so that a busy moment hits both alike.
            for with_rules, relay in relays:
                taken = [(await timed_call(relay, "tool_999", {}))[0] for _ in range(50)]
                times[with_rules] += taken if turn else []
        ours, baseline = (statistics.median(times[each]) * 1000 for each in (True, False))
        compare(
            "A call with 20 agents' rules and 10,000 tools, against none",
            ours,
            baseline,
            "ms",
            1.05,
        )


if __name__ == "__main__":
    asyncio.run(main())
