"""Time limits that do not run while this process is stopped or the machine sleeps."""

import asyncio
from typing import Self

_STEP_SECONDS = 1
_LATE_SECONDS = 0.25


class Deadline:
    """Like `asyncio.timeout`. On waking, that would fire before a waiting answer is read."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._timeout = asyncio.timeout(None)

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        self._plan(asyncio.get_running_loop())
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *more: object) -> None:
        self._timer.cancel()
        await self._timeout.__aexit__(kind, *more)  # type: ignore[arg-type]

    def lift(self) -> None:
        self._timer.cancel()

    def expired(self) -> bool:
        return self._timeout.expired()

    def _plan(self, loop: asyncio.AbstractEventLoop) -> None:
        step = min(self._left, _STEP_SECONDS)
        due = loop.time() + step
        self._timer = loop.call_at(due, self._stepped, loop, step, due)

    def _stepped(self, loop: asyncio.AbstractEventLoop, step: float, due: float) -> None:
        late = loop.time() - due > _LATE_SECONDS
        self._left -= 0 if late else step
        if self._left > 0:
            self._plan(loop)
        else:
            self._timeout.reschedule(loop.time())
