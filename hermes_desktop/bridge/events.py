"""A bounded queue of events that readers follow by cursor."""

import asyncio
import contextlib
import itertools
import logging
from collections import deque

from hermes_desktop.model.messages import Json, say

CAPACITY = 1000
logger = logging.getLogger(__name__)


class Events:
    def __init__(self) -> None:
        self._queue: deque[Json] = deque(maxlen=CAPACITY)
        self._latest = 0
        self._grown = asyncio.Event()

    def add(self, kind: str, details: Json) -> None:
        self._latest += 1
        self._queue.append({"cursor": self._latest, "type": kind, "session_key": "", **details})
        logger.debug("Event %d: %s", self._latest, kind)
        self._grown.set()
        self._grown = asyncio.Event()

    def poll(self, after: int, key: str | None, limit: int) -> Json:
        found = self._after(after, key, limit)
        # Passing over other conversations' events keeps a filtering reader from falling behind.
        cursor = found[-1]["cursor"] if len(found) == limit else max(after, self._latest)
        return {"events": found, "next_cursor": cursor, **self._remark(after)}

    async def wait(self, after: int, key: str | None, seconds: float) -> Json:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (found := self._after(after, key, 1)):
                    await self._grown.wait()
                return {"event": found[0], **self._remark(after)}
        return {"event": None, "reason": "timeout", **self._remark(after)}

    def _after(self, cursor: int, key: str | None, limit: int) -> list[Json]:
        later = (each for each in self._queue if each["cursor"] > cursor)
        return list(
            itertools.islice((e for e in later if not key or e["session_key"] == key), limit)
        )

    def _remark(self, cursor: int) -> Json:
        if (missed := self._latest - len(self._queue) - cursor) > 0:
            title = "You fell behind, and {count} events have left the queue"
            return {"missed": missed, "note": say(title, "Use messages_read.", count=missed).text}
        if cursor > self._latest:
            title = "That cursor is ahead of the latest event, {latest}"
            advice = "Cursors start again with each connection, so go on from 0."
            return {"note": say(title, advice, latest=self._latest).text}
        return {}
