"""Waiting for a condition. The limit only bounds a failure; no test measures time with it."""

import asyncio
import inspect
import time

LIMIT = 45


def until(condition):
    deadline = time.monotonic() + LIMIT
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Never true: {inspect.getsource(condition)}"
        time.sleep(0.02)
    return value


async def eventually(condition):
    """Like `until`, on an event loop. The condition may be async."""
    deadline = time.monotonic() + LIMIT
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"Never true: {inspect.getsource(condition)}"
        await asyncio.sleep(0.02)
