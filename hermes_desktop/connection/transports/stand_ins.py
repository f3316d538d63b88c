"""Taking a long message past the SDK's HTTP transports, which would parse it on the event loop.

We parse it in a thread. The SDK is given a short stand-in, whose body is put back afterwards.
"""

import asyncio
import secrets
from collections.abc import Iterable
from typing import Any, Self

from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.message import SessionMessage

from hermes_desktop.model.messages import Json

_TICKET = "hermes-desktop/stand-in"
_UNCLAIMED_SECONDS = 60


class StandIns:
    def __init__(self) -> None:
        self._bodies: dict[str, Json] = {}

    def make(self, message: Json, tickets: list[str]) -> Json:
        """Adds its ticket to `tickets`. A message with no proper body is left for the SDK."""
        ticket = {_TICKET: secrets.token_hex(16)}
        match message:
            case {"method": _, "params": dict(body)}:
                short: Json = {"params": ticket}
            case {"result": dict(body)}:
                short = {"result": ticket}
            case {"error": {"code": code, "message": str()} as body}:
                short = {"error": {"code": code, "message": "", "data": ticket}}
            case _:
                return message
        self._bodies[ticket[_TICKET]] = body
        tickets.append(ticket[_TICKET])
        return message | short

    def expire(self, tickets: Iterable[str]) -> None:
        """The stand-in for the reply to a cancelled call never comes out of the SDK."""
        for ticket in tickets:
            asyncio.get_running_loop().call_later(
                _UNCLAIMED_SECONDS, self._bodies.pop, ticket, None
            )

    def dispatcher(self, streams: tuple[Any, Any]) -> JSONRPCDispatcher[Any]:
        incoming: Any = _Incoming(streams[0], self)
        return JSONRPCDispatcher(incoming, streams[1])

    def put_back(self, item: SessionMessage | Exception) -> None:
        if not self._bodies or isinstance(item, Exception):
            return
        for field in ("params", "result"):
            if (body := self._claim(getattr(item.message, field, None))) is not None:
                setattr(item.message, field, body)
        if (error := getattr(item.message, "error", None)) and (body := self._claim(error.data)):
            error.message, error.data = body["message"], body.get("data")

    def _claim(self, value: Any) -> Json | None:
        ticket = value.get(_TICKET) if isinstance(value, dict) else None
        return self._bodies.pop(ticket, None) if isinstance(ticket, str) else None


class _Incoming:
    """The SDK's stream of received messages, with their real bodies."""

    def __init__(self, stream: Any, stand_ins: StandIns) -> None:
        self._stream = stream
        self._stand_ins = stand_ins

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        self._stand_ins.put_back(item := await anext(self._stream))
        return item

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._stream.aclose()
