"""Turning newly stored messages into events."""

import asyncio
import logging

from hermes_desktop.bridge.events import Events
from hermes_desktop.bridge.tail import Tail
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, PanelError

POLL_SECONDS = 0.2
logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self, home: Home, events: Events) -> None:
        self._tail = Tail(home)
        self._events = events
        self._turn = asyncio.Lock()
        self._problem = ""

    @property
    def note(self) -> Json:
        """Why no events come, if that is so."""
        return {"note": self._problem} if self._problem else {}

    async def run(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await self.catch_up()

    async def catch_up(self) -> None:
        """Must not be cancelled halfway while the bridge goes on: what was read would be lost."""
        async with self._turn:
            try:
                found = await asyncio.to_thread(self._tail.read)
            except PanelError as error:
                if self._problem != str(error):
                    logger.warning("%s", error)
                self._problem = str(error)
                return
            self._problem = ""
            for message in found:
                self._events.add("message", message)
