"""A lock that goes round its callers, so that one's long queue does not starve another."""

import asyncio
from collections import deque
from collections.abc import Hashable


class FairLock:
    def __init__(self) -> None:
        self._holder: Hashable = None
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}
        self.locked = False

    async def acquire(self, who: Hashable) -> None:
        if not self.locked:
            self.locked, self._holder = True, who
            return
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(who, deque()).append(granted)
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release()
            raise

    def release(self) -> None:
        if self._holder in self._waiting:
            self._waiting[self._holder] = self._waiting.pop(self._holder)
        while self._waiting:
            who, queue = next(iter(self._waiting.items()))
            granted = queue.popleft()
            if not queue:
                del self._waiting[who]
            if not granted.cancelled():
                self._holder = who
                granted.set_result(None)
                return
        self.locked, self._holder = False, None
