"""Tool calls and notices of a local server, taken straight from its pipe.

The SDK's streams and tasks cost about half of the service's time for a routed call, and let a
flood of notices pile up. Only its stamp on a stateless request and its check of a result are kept.
"""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from mcp.client.session import ClientSession
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import CONNECTION_CLOSED, INTERNAL_ERROR, ErrorData
from mcp.types.methods import validate_server_result
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from hermes_desktop.connection.results import fill_defaults
from hermes_desktop.model import limits
from hermes_desktop.model.messages import Json
from hermes_desktop.rpc.json_lines import encode_line, nests_deeper

MALFORMED = "The server's reply is not valid JSON-RPC."
TOO_DEEP = "The server's reply is nested too deeply."
_CALL = "tools/call"
_FIRST_ID = 2**30
"""Far above the SDK's own ids, and within what any server can hold."""


class Shortcut:
    def __init__(
        self, write: Callable[[bytes], None], traced: Callable[[str, str, Any], None]
    ) -> None:
        self._write = write
        self._traced = traced
        self._ids = itertools.count(_FIRST_ID)
        self._awaited: dict[str, asyncio.Future[Json | None]] = {}
        self._closed = False
        self.on_notification: Callable[[str, Json], bool] = lambda method, params: False
        """Returns whether it has dealt with the notification."""

    async def call_tool(self, sdk: ClientSession, params: Json) -> Json:
        """Stands in for `sdk.send_request`, and raises what that would."""
        protocol = sdk.protocol_version or ""
        stateless = protocol in MODERN_PROTOCOL_VERSIONS
        if stateless:  # Each request says anew who we are and what we can do.
            sdk._stamp({"method": _CALL, "params": params}, {})
        self._traced("request", _CALL, params)
        try:
            result = await self._exchange(params)
        except Exception as error:
            self._traced("error", _CALL, str(error))
            raise
        self._traced("result", _CALL, result)
        if stateless or not _is_plain_text(result):
            fill_defaults(_CALL, protocol, result)
            validate_server_result(_CALL, protocol, result)
        if not stateless:  # It means nothing there, and must not start a round of questions.
            result.pop("resultType", None)
        return result

    async def _exchange(self, params: Json) -> Json:
        request_id = next(self._ids)
        awaited = self._awaited[str(request_id)] = asyncio.get_running_loop().create_future()
        try:
            self._write(
                encode_line({"jsonrpc": "2.0", "id": request_id, "method": _CALL, "params": params})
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
            if not _is_plain_text(result) and nests_deeper(result, limits.CALL_NESTING):
                raise MCPError(INTERNAL_ERROR, TOO_DEEP)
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


def _is_plain_text(result: Json) -> bool:
    """The commonest result. Every handshake revision allows it, so the slow check is spared."""
    match result:
        case {"content": [{"type": "text", "text": str()} as block]}:
            return len(result) == 1 and len(block) == 2
    return False
