"""The variables of one front end, which may have been started after an `export`."""

from collections.abc import Awaitable, Callable, Iterable, Mapping

from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.launch.supplier import Supplier


class ClientVariables:
    def __init__(
        self,
        engine: Engine,
        session: Mapping[str, str],
        ask: Callable[[list[str]], Awaitable[object]],
    ) -> None:
        self._engine = engine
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
