"""Letting a server's running calls end before a change in a file restarts or removes it.

The change may be a slip that is mended a second later.
"""

import asyncio
from collections.abc import Callable


class RunningCalls:
    def __init__(self) -> None:
        self.count = 0
        self._postponed: Callable[[], object] | None = None
        self._applied = asyncio.Event()

    def __enter__(self) -> None:
        self.count += 1

    def __exit__(self, *_: object) -> None:
        self.count -= 1
        if not self.count and self._postponed:
            asyncio.get_running_loop().call_soon(self._postponed)

    def postpone(self, change: Callable[[], object]) -> None:
        self._postponed = change
        self._applied.clear()

    def resume(self) -> None:
        self._postponed = None
        self._applied.set()

    async def wait_for_change(self) -> None:
        """A new call belongs to the new settings."""
        while self._postponed:
            await self._applied.wait()
