"""asyncio on Qt's event loop."""

from collections.abc import Callable
from contextvars import Context

import qasync


class EventLoop(qasync.QEventLoop):  # type: ignore[misc]
    """From Python 3.15, transports pass a `context` that qasync 0.28 does not accept."""

    def _add_reader(
        self, fd: int, callback: Callable[..., None], *args: object, context: Context | None = None
    ) -> None:
        super()._add_reader(fd, callback, *args)

    def _add_writer(
        self, fd: int, callback: Callable[..., None], *args: object, context: Context | None = None
    ) -> None:
        super()._add_writer(fd, callback, *args)
