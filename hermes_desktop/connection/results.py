"""Results that are not as they should be: those that we mend, and those that we cannot use."""

from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from hermes_desktop.connection import sdk_compat
from hermes_desktop.model import limits
from hermes_desktop.model.extensions import made_task
from hermes_desktop.model.messages import Json
from hermes_desktop.model.size import work_through
from hermes_desktop.rpc.json_lines import nests_deeper


class MalformedReply(MCPError):
    def __init__(self) -> None:
        super().__init__(INTERNAL_ERROR, "The server's reply is not valid JSON-RPC.")


class OverNestedReply(MCPError):
    def __init__(self) -> None:
        super().__init__(INTERNAL_ERROR, "The server's reply is nested too deeply.")


def is_reply(error: MCPError) -> bool:
    """Whether the server answered, however badly."""
    return sdk_compat.is_from_server(error) or isinstance(error, MalformedReply | OverNestedReply)


def fill_defaults(method: str, protocol: str, result: Json) -> None:
    """Add the fields that a server may leave out, and the SDK's check insists on."""
    if protocol in MODERN_PROTOCOL_VERSIONS:
        result.setdefault("resultType", "complete")
    complete = result.get("resultType", "complete") == "complete"
    if method == "tools/call" and complete and not made_task(result):
        result.setdefault("content", [])


async def checked(method: str, protocol: str, result: Json) -> Json:
    """Raises ValidationError or OverNestedReply."""
    if method == "tools/call" and _is_plain_text(result):
        return result
    return await work_through(result, lambda: _checked(method, protocol, result))


def _checked(method: str, protocol: str, result: Json) -> Json:
    if method == "tools/call":
        if nests_deeper(result, limits.CALL_NESTING):
            raise OverNestedReply
        if made_task(result):
            return result
    return sdk_compat.check_result(method, protocol, result)


def _is_plain_text(result: Json) -> bool:
    """The commonest result. Every handshake revision allows it, so the slow check is spared."""
    match result:
        case {"content": [{"type": "text", "text": str()} as block]}:
            return len(result) == 1 and len(block) == 2
    return False
