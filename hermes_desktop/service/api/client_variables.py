"""The variables of one front end, which may have been started after an `export`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar

import msgspec

from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.launch.supplier import Supplier

_T = TypeVar("_T")


class _Watched(dict[str, str]):
    """Notes each name that is looked up in vain."""

    def __init__(self, known: Mapping[str, str]) -> None:
        super().__init__(known)
        self.missed: set[str] = set()

    def get(self, name: str, default: Any = None, /) -> Any:
        if name not in self:
            self.missed.add(name)
        return super().get(name, default)


class ClientVariables:
    def __init__(
        self,
        engine: Engine,
        session: Mapping[str, str],
        ask: Callable[[list[str]], Awaitable[object]],
    ) -> None:
        self._engine = engine
        self._ask = ask
        self._session = dict(session)
        self._known = dict(session)
        self._supplier = Supplier(ask, self._take)
        self._overriding = False
        engine.learn(session)

    async def meet(self) -> None:
        config = self._engine.config
        config.suppliers.add(self._supplier)
        await config.catch_up()
        await self._supplier.supply(self._supplier.lacking(config.current()))

    async def supply(self, names: Iterable[str]) -> None:
        """For settings that are not in the config yet."""
        await self._supplier.supply(names)

    async def including(self, names: Iterable[str]) -> dict[str, str]:
        """This client's session variables, and these. For one request: no server gets them."""
        return self._session | msgspec.convert(await self._ask(sorted(names)), dict[str, str])

    async def lend(self, read: Callable[[Mapping[str, str]], _T]) -> _T:
        """Run `read`, which must change nothing, in a thread with this client's variables.

        Only the files that it reads tell which it needs, so it runs again if it missed any.
        """
        known, wanted = self._session, set[str]()
        while True:
            environ = _Watched(known)
            reading = await asyncio.gather(asyncio.to_thread(read, environ), return_exceptions=True)
            if not environ.missed <= wanted:
                wanted |= environ.missed
                known = await self.including(wanted)
            if known == environ:
                if isinstance(result := reading[0], BaseException):
                    raise result
                return result

    async def reload(self) -> list[str]:
        """Only here do this client's values replace those that the service has."""
        self._engine.variables.learn(self._known, override=True)
        self._overriding = True
        try:
            return await self._engine.config.reload()
        finally:
            self._overriding = False

    async def close(self) -> None:
        self._engine.config.suppliers.discard(self._supplier)
        await self._supplier.close()

    def _take(self, values: dict[str, str]) -> None:
        self._known |= values
        if self._overriding:
            self._engine.variables.learn(values, override=True)
        else:
            self._engine.learn(values)
