"""The one way out: results, errors, progress and log messages all pass the same filters."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.size import is_large, work_through
from hermes_desktop.rpc.peer import RpcError


class OutputKind(Enum):
    RESULT = auto()
    ERROR = auto()
    """A tool's result with `isError`, a server's error reply, or a failure of our own."""
    PROGRESS = auto()
    """Also the state of a task."""
    LOG = auto()
    NOTICE = auto()
    """Any other notification, such as that a resource was updated."""


class Output(NamedTuple):
    server: str
    kind: OutputKind
    body: Json


ResultFilter = Callable[[Output], Json]
"""Gives the body to pass on. For a result, it may raise Refused instead."""


class ResultFilters:
    def __init__(self, filters: Sequence[ResultFilter]) -> None:
        self._filters = filters

    def apply(self, server: str, kind: OutputKind, body: Json) -> Json:
        output = Output(server, kind, body)
        for each in self._filters:
            if (body := each(output)) is not output.body:
                output = Output(server, kind, body)
        return body

    async def result(self, server: str, result: Json) -> Json:
        if result.get("isError"):
            return await self._apply_to_error(server, result)
        return await work_through(result, lambda: self.apply(server, OutputKind.RESULT, result))

    async def error(self, server: str, error: PanelError | RpcError) -> PanelError | RpcError:
        if isinstance(error, RpcError):
            reply = {"message": error.message, "data": error.data}
            return RpcError(error.code, **await self._apply_to_error(server, reply))
        words = {"values": error.message.values, "detail": error.message.detail}
        kind = Refused if isinstance(error, Refused) else PanelError
        return kind(replace(error.message, **await self._apply_to_error(server, words)))

    async def _apply_to_error(self, server: str, body: Json) -> Json:
        if is_large(body):  # Redacting it would stall every other server's calls.
            return await asyncio.to_thread(self.apply, server, OutputKind.ERROR, body)
        return self.apply(server, OutputKind.ERROR, body)
