"""Background tasks that are kept alive, named, and heard when they fail."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from hermes_desktop.model.deadline import Deadline

_T = TypeVar("_T")
logger = logging.getLogger(__name__)


async def within(work: Awaitable[_T], seconds: float) -> _T:
    """Like `asyncio.wait_for`, which on Python 3.11 can swallow a cancellation."""
    async with Deadline(seconds):
        return await work


async def happens(event: asyncio.Event, seconds: float | None) -> None:
    """Wait for the event, but no longer than this."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def in_daemon_thread(work: Callable[[], _T]) -> asyncio.Future[_T]:
    """Unlike `asyncio.to_thread`, this cannot keep the process from exiting."""
    outcome: Future[_T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 - handed to whoever waits
            outcome.set_exception(error)

    def mark_seen(done: asyncio.Future[_T]) -> None:
        with contextlib.suppress(asyncio.CancelledError):
            done.exception()  # Its waiter may be gone.

    threading.Thread(target=run, daemon=True).start()
    running = asyncio.wrap_future(outcome)
    running.add_done_callback(mark_seen)
    return running


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, _T], name: str) -> asyncio.Task[_T]:
        task = asyncio.get_running_loop().create_task(work, name=name)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def wait(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def close(self) -> None:
        self.cancel()
        await self.wait()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("Task %r failed", task.get_name(), exc_info=error)
