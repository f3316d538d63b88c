"""JSON-RPC 2.0 in both directions: over any carrier of messages, and over a byte stream."""

import asyncio
import contextlib
import functools
import itertools
import logging
import os
from collections.abc import Awaitable, Callable
from typing import Any

from hermes_desktop.model import limits
from hermes_desktop.model.messages import Json
from hermes_desktop.model.size import has_many_items
from hermes_desktop.rpc import json_lines, slices
from hermes_desktop.rpc.shortcuts import Handover, Tap, Workers

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
MISSING_CAPABILITY = -32021
CANCELLED = "notifications/cancelled"
_TOO_DEEP = "That message is nested too deeply, so nothing was run."
_LEFT = "The other side has left."
_ID_TYPES = (int, str, type(None))
_UNREAD_BYTES = 4 * limits.MESSAGE_BYTES
_LONG_LINE_BYTES = 2**20
logger = logging.getLogger(__name__)

RequestId = int | str
Line = bytes | bytearray
OnRequest = Callable[[str, Json, RequestId], Awaitable[Any]]
OnNotification = Callable[[str, Json], None]


class RpcError(Exception):
    """An error reply, received or to be sent."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    @property
    def body(self) -> Json:
        data = {} if self.data is None else {"data": self.data}
        return {"code": self.code, "message": self.message, **data}


class ReplyTooDeep(RpcError):
    def __init__(self) -> None:
        super().__init__(INTERNAL_ERROR, _TOO_DEEP)


class InvalidMessage(ValueError):
    """JSON that is no request, notification or reply."""

    def __init__(self, text: str, request_id: RequestId | None = None) -> None:
        super().__init__(text)
        self.id = request_id


def decode_message(line: bytes | bytearray, *, sliced: bool = False) -> Any:
    """Raises ValueError. A reply that is too deep to parse becomes one that fails its request."""
    try:
        return json_lines.decode(line, sliced=sliced)
    except json_lines.TooDeep as deep:
        if not deep.is_reply or deep.id is None:
            raise
        return {"jsonrpc": "2.0", "id": deep.id, "error": ReplyTooDeep()}


class MessagePeer:
    """Matches replies to requests and runs handlers. Its owner reads, and calls `receive`."""

    def __init__(
        self, write: Callable[[Line], None], on_request: OnRequest, on_notification: OnNotification
    ) -> None:
        self._write = write
        self._on_request = on_request
        self._on_notification = on_notification
        # A late reply to a crashed service must not match a request of its successor.
        self._ids = itertools.count(int.from_bytes(os.urandom(3)) << 6)
        # By the id as text, since some servers answer request 7 as "7".
        self._awaited: dict[str, Handover[Any]] = {}
        self._workers = Workers()
        self._closed = False

    async def request(
        self,
        method: str,
        params: Any,
        *,
        request_id: RequestId | None = None,
        announce_cancel: bool = True,
    ) -> Any:
        """Raises RpcError for an error reply, and ConnectionError if none can come."""
        if self._is_closed():
            raise ConnectionResetError(_LEFT)
        request_id = next(self._ids) if request_id is None else request_id
        if (key := str(request_id)) in self._awaited:
            raise ValueError(f"request {request_id!r} is still open")
        reply = self._awaited[key] = Handover()
        try:
            self._send({"jsonrpc": "2.0", "id": request_id, "method": method}, params)
            return await reply
        except asyncio.CancelledError:
            if announce_cancel:
                self.notify(CANCELLED, {"requestId": request_id})
            raise
        finally:
            del self._awaited[key]

    def notify(self, method: str, params: Any) -> None:
        self._send({"jsonrpc": "2.0", "method": method}, params)

    def receive(self, message: Any) -> None:
        """Act on one parsed message. Raises InvalidMessage."""
        if not isinstance(message, dict) or not isinstance(message.get("id"), _ID_TYPES):
            raise InvalidMessage("Send one JSON-RPC message a line.")
        request_id, method = message.get("id"), message.get("method")
        params = message.get("params") or {}
        if method is None:
            self._settle(message)
        elif not isinstance(method, str) or not isinstance(params, dict):
            raise InvalidMessage("The method or params are wrong.", request_id)
        elif request_id is not None:
            answer = functools.partial(self._answer, method, params, request_id)
            self._workers.start(str(request_id), answer)
        elif method == CANCELLED:
            self._cancelled(params)
        else:
            self._on_notification(method, params)

    def close(self) -> None:
        """Fail the open requests and all later ones."""
        self._closed = True
        for reply in self._awaited.values():
            if not reply.done():
                reply.set_exception(ConnectionResetError(_LEFT))

    async def stop_handlers(self) -> None:
        await self._workers.close()

    def _is_closed(self) -> bool:
        return self._closed

    def _send(self, message: Json, params: Any = None) -> None:
        if params is not None:  # JSON-RPC forbids null there.
            message["params"] = params
        if not self._is_closed():
            self._write(json_lines.encode_line(message))

    def _cancelled(self, params: Json) -> None:
        if isinstance(request_id := params.get("requestId"), RequestId):
            self._workers.cancel(str(request_id))
        self._on_notification(CANCELLED, params)

    def _settle(self, message: Json) -> None:
        reply = self._awaited.get(str(message.get("id")))
        if reply is None or reply.done():
            return
        result, error = message.get("result"), message.get("error")
        if isinstance(error, ReplyTooDeep):
            reply.set_exception(error)
        elif result is None and isinstance(error, dict):
            code, text = error.get("code", INTERNAL_ERROR), str(error.get("message", ""))
            reply.set_exception(RpcError(code, text, error.get("data")))
        else:
            reply.give(result)

    async def _answer(self, method: str, params: Json, request_id: RequestId) -> None:
        try:
            result = await self._on_request(method, params, request_id)
            await self._reply(request_id, "result", result)
        except RpcError as error:
            await self._reply(request_id, "error", error.body)
        except Exception:
            logger.exception("Handling %s failed", method)
            text = "Hermes Desktop met an internal error. Its service.log has the details."
            self._refuse(request_id, RpcError(INTERNAL_ERROR, text))

    async def _reply(self, request_id: RequestId, key: str, body: Any) -> None:
        reply = {"jsonrpc": "2.0", "id": request_id, key: body}
        if has_many_items(body):
            line: Line = await asyncio.to_thread(slices.encode_line, reply)
        else:
            line = json_lines.encode_line(reply)
        if not self._is_closed():
            self._write(line)

    def _refuse(self, request_id: RequestId | None, error: RpcError) -> None:
        self._send({"jsonrpc": "2.0", "id": request_id, "error": error.body})


class Peer(MessagePeer):
    """One message a line, over a byte stream."""

    def __init__(
        self,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        on_request: OnRequest,
        on_notification: OnNotification,
    ) -> None:
        def notified(method: str, params: Json) -> None:
            if method != CANCELLED:  # Its handler has been cancelled already.
                on_notification(method, params)

        super().__init__(self._write_line, on_request, notified)
        self._reader, self._writer = streams
        self._transport = self._writer.transport
        self._awaits_line = self._between_lines = False

    async def run(self) -> None:
        """Serve until the other side leaves."""
        # With a child process, such as `ssh`, we read from another pipe than we write to.
        reads = isinstance(self._transport.get_protocol(), asyncio.StreamReaderProtocol)
        if reads and not self._transport.is_closing():
            Tap(self._transport, self._arrived)
        try:
            with contextlib.suppress(OSError, ValueError):
                while line := await self._next_line():
                    if len(line) > _LONG_LINE_BYTES:
                        await asyncio.sleep(0.001)  # Copying it took long, and decoding it will.
                    self._receive_line(line)
        finally:
            self._writer.close()
            self.close()
            await self.stop_handlers()

    async def _next_line(self) -> bytes:
        self._awaits_line = True
        line = await self._reader.readline()
        self._awaits_line = False
        return line

    def _arrived(self, data: bytes) -> None:
        """One whole line, with nothing waiting before it, need not pass the reader."""
        if self._awaits_line and self._between_lines and data.find(b"\n") == len(data) - 1:
            self._receive_line(data)
        else:
            self._awaits_line, self._between_lines = False, data.endswith(b"\n")
            self._reader.feed_data(data)

    def _is_closed(self) -> bool:
        return self._transport.is_closing()

    def _write_line(self, line: Line) -> None:
        if self._transport.get_write_buffer_size() > _UNREAD_BYTES:
            self._transport.abort()
        else:  # What is not sent at once is sliced off, which for a view makes no copy.
            self._transport.write(memoryview(line) if len(line) > _LONG_LINE_BYTES else line)

    def _receive_line(self, line: bytes) -> None:
        try:
            message = decode_message(line)
        except json_lines.TooDeep as deep:
            self._refuse(deep.id, RpcError(INVALID_REQUEST, _TOO_DEEP))
            return
        except ValueError:
            self._refuse(None, RpcError(PARSE_ERROR, "That line is not JSON."))
            return
        try:
            self.receive(message)
        except InvalidMessage as invalid:
            self._refuse(invalid.id, RpcError(INVALID_REQUEST, str(invalid)))
