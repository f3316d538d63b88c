"""Keeping a widget in step with the service, at no cost while it is out of sight."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.session import Changes, Session
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError


class LiveWidget(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = True
        self._countdown = QTimer(self, interval=1000)
        self._countdown.timeout.connect(self.refresh)
        session.changed.connect(self._changed)

    def concerns(self, changes: Changes) -> bool:
        raise NotImplementedError

    def refresh(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def count_down(self, wanted: bool) -> None:
        """Refresh every second, for as long as a countdown shows."""
        if not (wanted and self.isVisible() and self.session.online.is_set()):
            self._countdown.stop()
        elif not self._countdown.isActive():
            self._countdown.start()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self.invalidate()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stale |= self._countdown.isActive()
        self._countdown.stop()

    def _changed(self, changes: Changes) -> None:
        if self.concerns(changes) or changes.link:
            self.invalidate()


class Fetcher:
    """Runs one fetch at a time. Asking meanwhile causes exactly one more."""

    def __init__(
        self,
        session: Session,
        fetch: Callable[[], Awaitable[None]],
        on_failure: Callable[[Message], None],
    ) -> None:
        self._on_failure = on_failure
        self._session = session
        self._fetch = fetch
        self._wanted = False
        self._task: asyncio.Task[None] | None = None

    def request(self) -> None:
        self._wanted = True
        if (self._task is None or self._task.done()) and self._session.online.is_set():
            self._task = self._session.tasks.spawn(self._run(), "fetch")

    def abandon(self) -> None:
        """Stop waiting for an answer that is no longer wanted."""
        if self._task:
            self._task.cancel()
        self._task = None

    async def _run(self) -> None:
        while self._wanted and self._session.online.is_set():
            self._wanted = False
            await self._fetch_once()

    async def _fetch_once(self) -> None:
        try:
            await self._fetch()
        except PanelError as error:
            # A lost service has a banner of its own.
            if not self._wanted and error.message.code is not Code.SERVICE:
                self._on_failure(error.message)
