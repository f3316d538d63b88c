"""The manager for programs without an event loop."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Self

from hermes_desktop._api.manager import Arguments, Manager, Place
from hermes_desktop._api.values import Event, Result, ServerStatus, Tool
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import Resolution


class SyncManager:
    """`Manager`, with its loop on one daemon thread. Any number of threads may use it."""

    def __init__(
        self, home: Place = None, *, config: Place = None, label_descriptions: bool = False
    ) -> None:
        self._manager = Manager(home, config=config, label_descriptions=label_descriptions)
        self._closing = asyncio.Event()
        self._tasks = Tasks()
        self._started: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._run()), name="hermes-desktop", daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        self._started.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._manager._on_loop(self._closing.set)
        self._thread.join()

    async def _run(self) -> None:
        try:
            async with self._manager:
                self._started.set_result(None)
                await self._closing.wait()
                await self._tasks.close()
        except Exception as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    def add_server(self, name: str, settings: Mapping[str, Any]) -> ServerStatus:
        return self._manager._wait_for(self._manager.add_server(name, settings))

    def remove_server(self, name: str) -> None:
        self._manager._wait_for(self._manager.remove_server(name))

    def reload(self) -> list[str]:
        return self._manager._wait_for(self._manager.reload())

    def servers(self) -> list[ServerStatus]:
        return self._manager._on_loop(self._manager.servers)

    def tools(self, prefix: str = "") -> list[Tool]:
        return self._manager._on_loop(lambda: self._manager.tools(prefix))

    def toolsets(self) -> dict[str, list[str]]:
        return self._manager._on_loop(self._manager.toolsets)

    def register_native(
        self,
        name: str,
        function: Callable[..., Any],
        description: str = "",
        schema: Mapping[str, Any] | None = None,
    ) -> None:
        self._manager._on_loop(
            lambda: self._manager.register_native(name, function, description, schema)
        )

    def resolve(self, name: str) -> Resolution:
        return self._manager._on_loop(lambda: self._manager.resolve(name))

    def call(self, name: str, arguments: Arguments | None = None) -> Result:
        return self._manager._wait_for(self._manager.call(name, arguments))

    def call_batch(self, calls: Iterable[tuple[str, Arguments]]) -> list[Result]:
        return self._manager._wait_for(self._manager.call_batch(list(calls)))

    def on_event(self, callback: Callable[[Event], None]) -> None:
        """Call `callback` for each event, in order, on a worker thread."""

        async def deliver() -> None:
            async for event in self._manager.events():
                await asyncio.to_thread(callback, event)

        self._manager._on_loop(lambda: self._tasks.spawn(deliver(), "events"))
