"""JSON-RPC 2.0, one message a line, in both directions over any byte stream."""

import asyncio
import contextlib
import itertools
import logging
import os
from collections.abc import Awaitable, Callable
from typing import Any

from hermes_desktop.model import limits
from hermes_desktop.model.messages import Json
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.rpc import json_lines

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
_CANCELLED = "notifications/cancelled"
_UNREAD_BYTES = 4 * limits.MESSAGE_BYTES
_LONG_LINE_BYTES = 2**20
logger = logging.getLogger(__name__)

RequestId = int | str
OnRequest = Callable[[str, Json, RequestId], Awaitable[Any]]
OnNotification = Callable[[str, Json], None]


class RpcError(Exception):
    """An error reply, received or to be sent."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data


class Peer:
    def __init__(
        self,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        on_request: OnRequest,
        on_notification: OnNotification,
    ) -> None:
        self._reader, self._writer = streams
        self._on_request = on_request
        self._on_notification = on_notification
        # A late reply to a crashed service must not match a request of its successor.
        self._ids = itertools.count(int.from_bytes(os.urandom(3)) << 6)
        self._awaited: dict[RequestId, asyncio.Future[Any]] = {}
        self._handling: dict[RequestId, asyncio.Task[None]] = {}
        self._tasks = Tasks()

    async def run(self) -> None:
        """Serve until the other side leaves."""
        try:
            with contextlib.suppress(OSError, ValueError):
                while line := await self._reader.readline():
                    if len(line) > _LONG_LINE_BYTES:
                        await asyncio.sleep(0.001)  # Copying it took long, and decoding it will.
                    self._receive(line)
        finally:
            self._writer.close()
            for reply in self._awaited.values():
                if not reply.done():
                    reply.set_exception(ConnectionResetError("The other side has left."))
            await self._tasks.close()

    async def request(self, method: str, params: Any) -> Any:
        """Raises RpcError for an error reply, and ConnectionError if none can come."""
        if self._writer.is_closing():
            raise ConnectionResetError("The other side has left.")
        request_id = next(self._ids)
        reply = self._awaited[request_id] = asyncio.get_running_loop().create_future()
        try:
            self._send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
            return await reply
        except asyncio.CancelledError:
            self.notify(_CANCELLED, {"requestId": request_id})
            raise
        finally:
            del self._awaited[request_id]

    def notify(self, method: str, params: Any) -> None:
        self._send({"jsonrpc": "2.0", "method": method, "params": params})

    def _send(self, message: Json) -> None:
        if self._writer.is_closing():
            return
        if self._writer.transport.get_write_buffer_size() > _UNREAD_BYTES:
            self._writer.transport.abort()
            return
        self._writer.write(json_lines.encode_line(message))

    def _receive(self, line: bytes) -> None:
        try:
            message = json_lines.decode(line)
        except json_lines.TooDeep as deep:
            text = "That message is nested too deeply, so nothing was run."
            if deep.is_reply and deep.id is not None:
                self._settle({"id": deep.id, "error": {"message": text}})
            else:
                self._refuse(deep.id, RpcError(INVALID_REQUEST, text))
            return
        except ValueError:
            self._refuse(None, RpcError(PARSE_ERROR, "That line is not JSON."))
            return
        if not isinstance(message, dict) or not isinstance(message.get("id"), RequestId | None):
            self._refuse(None, RpcError(INVALID_REQUEST, "Send one JSON-RPC message a line."))
            return
        request_id, method = message.get("id"), message.get("method")
        params = message.get("params") or {}
        if method is None:
            self._settle(message)
        elif not isinstance(method, str) or not isinstance(params, dict):
            self._refuse(request_id, RpcError(INVALID_REQUEST, "The method or params are wrong."))
        elif request_id is not None:
            task = self._tasks.spawn(self._answer(method, params, request_id), method)
            self._handling[request_id] = task
        elif method == _CANCELLED:
            self._cancel(params.get("requestId"))
        else:
            self._on_notification(method, params)

    def _cancel(self, request_id: object) -> None:
        if isinstance(request_id, RequestId) and (task := self._handling.pop(request_id, None)):
            task.cancel()

    def _settle(self, message: Json) -> None:
        reply = self._awaited.get(message.get("id", ""))
        if reply is None or reply.done():
            return
        if isinstance(error := message.get("error"), dict):
            code, text = error.get("code", INTERNAL_ERROR), str(error.get("message", ""))
            reply.set_exception(RpcError(code, text, error.get("data")))
        else:
            reply.set_result(message.get("result"))

    async def _answer(self, method: str, params: Json, request_id: RequestId) -> None:
        try:
            result = await self._on_request(method, params, request_id)
            self._send({"jsonrpc": "2.0", "id": request_id, "result": result})
        except RpcError as error:
            self._refuse(request_id, error)
        except Exception:
            logger.exception("Handling %s failed", method)
            text = "Hermes Desktop met an internal error. Its service.log has the details."
            self._refuse(request_id, RpcError(INTERNAL_ERROR, text))
        finally:
            self._handling.pop(request_id, None)

    def _refuse(self, request_id: RequestId | None, error: RpcError) -> None:
        body: Json = {"code": error.code, "message": error.message}
        if error.data is not None:
            body["data"] = error.data
        self._send({"jsonrpc": "2.0", "id": request_id, "error": body})
