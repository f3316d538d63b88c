"""What every transport offers a session."""

import asyncio
from typing import Any

from mcp.shared.message import SessionMessage
from mcp.types import INTERNAL_ERROR, ErrorData, JSONRPCError, jsonrpc_message_adapter

from hermes_desktop.connection.shortcut import MALFORMED, TOO_DEEP, Shortcut
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say
from hermes_desktop.rpc import json_lines

Streams = tuple[Any, Any]
"""The SDK's read and write streams, whose types it keeps private."""


class Wire:
    """What a transport has seen that the SDK's streams cannot carry."""

    def __init__(self) -> None:
        self.error_status: int | None = None
        """Set while the latest POST was answered with an HTTP error."""
        self.doubt = asyncio.Event()
        """Set when the server may be gone, to ask for a health check."""
        self.shortcut: Shortcut | None = None
        self.heard_us = True
        """False if the server ended without reading a request."""

    def explain_end(self) -> Message | None:
        """Why the other side went away, if the transport knows."""
        return None

    def used(self) -> None:
        """A call has been made."""


def oversized() -> Message:
    return say(
        "The server sent a message of more than {megabytes} MB",
        "Ask the tool for less at a time.",
        code=Code.LIMIT,
        megabytes=limits.MESSAGE_BYTES // 2**20,
    )


def decode_message(data: bytes | bytearray) -> Any:
    """Raises ValueError. A reply that is too deep to parse fails its request at once."""
    try:
        return json_lines.decode(data)
    except json_lines.TooDeep as deep:
        if not deep.is_reply or deep.id is None:
            raise
        error = {"code": INTERNAL_ERROR, "message": TOO_DEEP}
        return {"jsonrpc": "2.0", "id": deep.id, "error": error}


def to_session_message(message: Any) -> SessionMessage | None:
    """None for JSON that is no protocol message. A broken reply fails its request at once."""
    try:
        return SessionMessage(jsonrpc_message_adapter.validate_python(message, by_name=False))
    except ValueError:
        if not isinstance(message, dict) or "method" in message or "jsonrpc" not in message:
            return None
    if not isinstance(request_id := message.get("id"), int | str):
        return None
    error = ErrorData(code=INTERNAL_ERROR, message=MALFORMED)
    return SessionMessage(JSONRPCError(jsonrpc="2.0", id=request_id, error=error))


def to_bytes(message: SessionMessage) -> bytes:
    return message.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
