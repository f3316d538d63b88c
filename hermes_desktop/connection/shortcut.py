"""Tool calls and notices of a local server, taken straight from its pipe.

The SDK still checks each result. Its streams and tasks cost about half of the service's time
for a routed call, and let a flood of notices pile up.
"""

import asyncio
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import CONNECTION_CLOSED, INTERNAL_ERROR, ErrorData

from hermes_desktop.model.messages import Json
from hermes_desktop.model.wire import encode_line

MALFORMED = "The server's reply is not valid JSON-RPC."
_FIRST_ID = 2**30
"""Far above the SDK's own ids, and within what any server can hold."""


class Shortcut:
    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._ids = itertools.count(_FIRST_ID)
        self._awaited: dict[str, asyncio.Future[Json | None]] = {}
        self._closed = False
        self.on_notification: Callable[[str, Json], bool] = lambda method, params: False
        """Returns whether it has dealt with the notification."""

    async def request(self, method: str, params: Mapping[str, Any] | None) -> Json:
        request_id = next(self._ids)
        awaited = self._awaited[str(request_id)] = asyncio.get_running_loop().create_future()
        try:
            self._write(
                encode_line(
                    {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
                )
            )
            reply = None if self._closed else await awaited
        except asyncio.CancelledError:
            cancel = {"method": "notifications/cancelled", "params": {"requestId": request_id}}
            self._write(encode_line({"jsonrpc": "2.0", **cancel}))
            raise
        finally:
            del self._awaited[str(request_id)]
        if reply is None:
            raise ConnectionClosedError(CONNECTION_CLOSED, "Connection closed")
        if isinstance(result := reply.get("result"), dict):
            return result
        if "error" in reply:
            raise MCPError.from_error_data(ErrorData.model_validate(reply["error"]))
        raise MCPError(INTERNAL_ERROR, MALFORMED)

    def takes(self, message: Json) -> bool:
        if "method" in message:
            method, params = message["method"], message.get("params") or {}
            is_notification = (
                "id" not in message and isinstance(method, str) and isinstance(params, dict)
            )
            return is_notification and self.on_notification(method, params)
        awaited = self._awaited.get(str(message.get("id")))
        if awaited and not awaited.done():
            awaited.set_result(message)
        return awaited is not None

    def close(self) -> None:
        self._closed = True
        for awaited in self._awaited.values():
            if not awaited.done():
                awaited.set_result(None)
