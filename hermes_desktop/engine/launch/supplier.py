"""Asking a client for the variables that the config refers to. No others leave the client."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable

import msgspec

from hermes_desktop.config.read.variables import references, text_references
from hermes_desktop.model.settings import Config
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.rpc.peer import RpcError


class Supplier:
    def __init__(
        self,
        ask: Callable[[list[str]], Awaitable[object]],
        take: Callable[[dict[str, str]], None],
        server: str | None = None,
    ) -> None:
        """With `server`, only that entry's variables are asked for."""
        self._ask = ask
        self._take = take
        self._server = server
        self._asked: set[str] = set()
        self._tasks = Tasks()

    def lacking(self, config: Config) -> list[str]:
        entries = (e for e in config.servers.values() if self._server in (None, e.name))
        names = [name for entry in entries for name in references(entry.launch).variables]
        if self._server is None:
            names += text_references(f"{config.model.base_url} {config.model.api_key}").variables
        return [name for name in dict.fromkeys(names) if name not in self._asked]

    async def supply(self, names: Iterable[str], patience: float | None = None) -> None:
        """An answer that comes after `patience` is still taken."""
        if new := [name for name in names if name not in self._asked]:
            self._asked.update(new)
            await asyncio.wait([self._tasks.spawn(self._fetch(new), "variables")], timeout=patience)

    async def close(self) -> None:
        await self._tasks.close()

    async def _fetch(self, names: list[str]) -> None:
        with contextlib.suppress(ConnectionError, RpcError, msgspec.ValidationError):
            self._take(msgspec.convert(await self._ask(names), dict[str, str]))
