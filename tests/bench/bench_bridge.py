"""`serve` beside `hermes mcp serve`, on one large home.

    python -m tests.bench.bench_bridge [--conversations 1000] [--messages 500000] [--runs 20]

Hermes' own storage code makes the schema, the conversations and the live messages. The bulk of
the history goes in by SQL, without Hermes' search index, which neither server reads.
"""

import argparse
import asyncio
import contextlib
import random
import sqlite3
import statistics
import time

from tests.bench.harness import compare, scratch_home
from tests.bridge.parts import hermes_storage, serving, serving_as_hermes

GOAL_MS = 300
PATIENCE_MS = 3000


def build(home, conversations, messages):
    with hermes_storage(home) as storage:
        for number in range(conversations):
            storage.begin(f"s{number}", f"k{number}", name=f"Chat {number}")
    chance, began = random.Random(1), time.time() - messages
    rows = (
        (
            f"s{chance.randrange(conversations)}",
            chance.choice(("user", "assistant", "tool")),
            "some words " * chance.randrange(1, 60),
            began + number,
        )
        for number in range(messages)
    )
    with contextlib.closing(sqlite3.connect(home.path / "state.db")) as database, database:
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"
        triggers = database.execute(query).fetchall()
        for name, _ in triggers:
            database.execute(f"DROP TRIGGER {name}")
        database.executemany(
            "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)", rows
        )
        for _, sql in triggers:
            database.execute(sql)


async def settled(tools):
    """The latest cursor, once Hermes has finished replaying its history."""
    cursor = 0
    while event := (await tools.events_wait(after_cursor=cursor, timeout_ms=2000))["event"]:
        page = await tools.events_poll(after_cursor=event["cursor"] - 1, limit=200)
        cursor = page["next_cursor"]
    return cursor


async def reading(tools, options):
    keys = [f"k{number % options.conversations}" for number in range(options.runs)]
    work = {
        "conversations_list": lambda key: tools.conversations_list(),
        "conversations_list, searching": lambda key: tools.conversations_list(search=key),
        "conversation_get": lambda key: tools.conversation_get(session_key=key),
        "messages_read": lambda key: tools.messages_read(session_key=key),
    }
    medians, answers = {}, []
    for name, call in work.items():
        times = []
        for key in keys:
            started = time.perf_counter()
            answers.append(await call(key))
            times.append(1000 * (time.perf_counter() - started))
        medians[name] = statistics.median(times)
    return medians, answers


async def delays(tools, storage, runs):
    """Milliseconds from Hermes' commit to the event; None for one that did not come."""
    cursor, chance, found = await settled(tools), random.Random(2), []
    for number in range(runs):
        await asyncio.sleep(chance.uniform(0, 0.2))  # Any phase of the poll.
        storage.append_message("s0", "user", f"live {number}")
        started = time.perf_counter()
        event = (await tools.events_wait(after_cursor=cursor, timeout_ms=PATIENCE_MS))["event"]
        seen = event and event["content"] == f"live {number}"
        found.append(1000 * (time.perf_counter() - started) if seen else None)
        cursor = event["cursor"] if event else cursor
    return found


async def main(options):
    with scratch_home() as home:
        build(home, options.conversations, options.messages)
        results = []
        for server in (serving, serving_as_hermes):
            async with server(home) as tools:
                await settled(tools)
                results.append(await reading(tools, options))
        (ours, our_answers), (theirs, their_answers) = results
        assert our_answers == their_answers, "The two servers gave different answers."
        print(f"{options.conversations} conversations, {options.messages} messages")
        print(f"{'Median of ' + str(options.runs):<66} {'ours':>8} {'Hermes':>8}")
        for name in ours:
            compare(name, ours[name], theirs[name], "ms", 1)
        for name, server in (("ours", serving), ("Hermes", serving_as_hermes)):
            with hermes_storage(home) as storage:
                async with server(home) as tools:
                    seen = [each for each in await delays(tools, storage, options.runs) if each]
            line = f"New messages, {name}: {len(seen)} of {options.runs} within {PATIENCE_MS} ms"
            if seen:
                line += f", median {statistics.median(seen):.0f} ms, slowest {max(seen):.0f} ms"
            met = len(seen) == options.runs and max(seen) <= GOAL_MS
            print(f"{line}; goal {GOAL_MS} ms {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=1000)
    parser.add_argument("--messages", type=int, default=500_000)
    parser.add_argument("--runs", type=int, default=20)
    asyncio.run(main(parser.parse_args()))
