"""Getting a message from a pipe to its handler within one round of the event loop.

Left to asyncio, a call takes six rounds, and they cost more than all of its guards.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import Any, TypeVar

from hermes_desktop.model.tasks import Tasks

_T = TypeVar("_T")
_Job = tuple[str, Callable[[], Awaitable[None]]]


class Handover(asyncio.Future[_T]):
    """A future that one task awaits."""

    _waiter: tuple[Callable[[Any], object], Context] | None = None

    def add_done_callback(
        self, fn: Callable[[Any], object], /, *, context: Context | None = None
    ) -> None:
        self._waiter = None if context is None else (fn, context)
        super().add_done_callback(fn, context=context)

    def give(self, value: _T) -> None:
        """Like `set_result`, but the task goes on at once, unless another task is running."""
        if self._waiter is None or asyncio.current_task(self.get_loop()):
            self.set_result(value)
            return
        resume, context = self._waiter
        self.remove_done_callback(resume)
        self.set_result(value)
        context.run(resume, self)


class Workers:
    """Runs each job in a task of its own. One that has finished waits for the next job."""

    def __init__(self) -> None:
        self._tasks = Tasks()
        self._idle: tuple[asyncio.Task[Any], Handover[_Job]] | None = None
        self._busy: dict[str, asyncio.Task[Any]] = {}

    def start(self, key: str, work: Callable[[], Awaitable[None]]) -> None:
        idle, self._idle = self._idle, None
        if idle is None or idle[1].done():
            self._busy[key] = self._tasks.spawn(self._work((key, work)), "answer requests")
        else:
            self._busy[key] = idle[0]
            idle[1].give((key, work))

    def cancel(self, key: str) -> None:
        if task := self._busy.pop(key, None):
            task.cancel()

    async def close(self) -> None:
        await self._tasks.close()

    async def _work(self, job: _Job) -> None:
        task = asyncio.current_task()
        assert task is not None
        while True:
            try:
                await job[1]()
            finally:
                if self._busy.get(job[0]) is task:  # A client may use an id twice.
                    del self._busy[job[0]]
            del job  # It holds a request, which may be large.
            if self._idle or task.cancelling():
                return
            self._idle = task, Handover(loop=task.get_loop())
            job = await self._idle[1]


class Tap(asyncio.Protocol):
    """Hands a transport's data to `take`. Its former protocol still hears of all else."""

    def __init__(self, transport: asyncio.BaseTransport, take: Callable[[bytes], None]) -> None:
        former: Any = transport.get_protocol()
        vars(self).update(
            data_received=take,
            eof_received=former.eof_received,
            connection_lost=former.connection_lost,
            pause_writing=former.pause_writing,
            resume_writing=former.resume_writing,
        )
        transport.set_protocol(self)
