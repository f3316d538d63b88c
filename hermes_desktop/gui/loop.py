"""asyncio on Qt's event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context

import qasync


class EventLoop(qasync.QEventLoop):  # type: ignore[misc]
    def run_until_complete(self, future: Awaitable[object]) -> object:
        try:
            return super().run_until_complete(future)
        finally:
            asyncio._set_running_loop(None)

    def run_forever(self) -> None:
        """`run_until_complete` fires due timers once more after this, and they need their loop."""
        super().run_forever()
        asyncio._set_running_loop(self)

    # From Python 3.15, transports pass a `context` that qasync 0.28 does not accept.
    def _add_reader(
        self, fd: int, callback: Callable[..., None], *args: object, context: Context | None = None
    ) -> None:
        super()._add_reader(fd, callback, *args)

    def _add_writer(
        self, fd: int, callback: Callable[..., None], *args: object, context: Context | None = None
    ) -> None:
        super()._add_writer(fd, callback, *args)
