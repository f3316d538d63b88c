"""All that we know of the SDK and it does not promise: private names and English error texts.

`tests/connection/test_sdk_compat.py` provokes each from the real SDK, so an upgrade that changes
one fails there.
"""

import functools
import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from mcp import types
from mcp.client._probe import negotiate_auto
from mcp.client.session import ClientSession, _clamp_inbound_ttl, _later_revision_fields
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import MCPError
from mcp.types.methods import SERVER_RESULTS
from pydantic import TypeAdapter

from hermes_desktop.connection.contracts import CAPABILITIES_KEY
from hermes_desktop.model.messages import Json
from hermes_desktop.rpc.peer import CANCELLED, RequestId

LISTEN_NOTIFICATIONS = (CANCELLED, "notifications/subscriptions/acknowledged")
"""The SDK's `listen` needs to hear these. It needs no others."""

_ITEMS_AT_ONCE = 500
_BARE_HTTP_ERRORS = ("Server returned an error response", "Not Found")
_WRONG_ENDPOINT = ("Unexpected content type", "Redirect to", "Failed to parse JSON")
_BROKEN_STREAM = ("SSE stream", "Failed to parse SSE", "HTTP request failed: ")
_TOO_DEEP = re.compile(r"Failed to parse .*\n *Invalid JSON: recursion limit exceeded")
_OTHER_ISSUER = re.compile(r"The metadata for '([^'\\]+)' has a different issuer, '([^'\\]+)'")
_FOR_PROGRAMMERS = re.compile(r"\. (?:(?!\. ).)*ServerSettings.*")


async def negotiate(session: ClientSession) -> None:
    """Offer the stateless revision, and fall back to the handshake."""
    await negotiate_auto(session)


def stamp(session: ClientSession, method: str, params: Json) -> CallOptions:
    """Add to `params` what the revision wants in each request. Returns its HTTP headers."""
    request, options = {"method": method, "params": params}, CallOptions()
    added = params.get("_meta", {}).get(CAPABILITIES_KEY)
    session._stamp(request, options)
    if added:  # The SDK writes the session's capabilities over those of the request.
        params["_meta"][CAPABILITIES_KEY] = params["_meta"][CAPABILITIES_KEY] | added
    names_task = method.startswith("tasks/") and CAPABILITIES_KEY in params.get("_meta", ())
    headers = session._headers_for_params(request, params, "taskId" if names_task else None)
    options.setdefault("headers", {}).update(headers)
    return options


def check_result(method: str, protocol: str, result: Json) -> Json:
    """As `ClientSession.send_request` does, but with no model made. Raises ValidationError."""
    _clamp_inbound_ttl(result)
    validate(method, protocol, result)
    foreign = _later_revision_fields(method, protocol)
    return {key: value for key, value in result.items() if key not in foreign}


def validate(method: str, protocol: str, result: Json) -> None:
    """Raises ValidationError. The SDK's `validate_server_result` also copies the whole result.

    A long list is checked a part at a time, since no other thread runs during a check.
    """
    if (method, protocol) not in SERVER_RESULTS:
        return
    check, step = _adapter(method, protocol).validate_python, _ITEMS_AT_ONCE
    long = {key: each for key, each in result.items() if type(each) is list and len(each) > step}
    for start in range(0, max(map(len, long.values()), default=1), step):
        parts = {key: each[start : start + step] for key, each in long.items()}
        check(result | parts, by_name=False)


@functools.cache
def _adapter(method: str, protocol: str) -> TypeAdapter[Any]:
    shape: Any = SERVER_RESULTS[method, protocol]
    return TypeAdapter(shape)


def take_tools(session: ClientSession, tools: list[Json], *, complete: bool) -> list[types.Tool]:
    """As `ClientSession.list_tools` does with a page: it notes which arguments go in headers."""
    page = types.ListToolsResult(tools=[])
    page.tools = [types.Tool.model_validate(tool, by_name=False) for tool in tools]
    return session._absorb_tool_listing(page, complete=complete).tools


def request_context(request_id: RequestId) -> Any:
    """As much of a `DispatchContext` as `ClientSession` reads to answer a server's request."""
    return SimpleNamespace(request_id=request_id)


def causes(error: BaseException) -> Iterator[BaseException]:
    """`error` and all behind it. The SDK nests failures in groups and chains."""
    pending, seen = [error], set()
    while pending:
        if id(current := pending.pop(0)) in seen:
            continue
        seen.add(id(current))
        if isinstance(current, BaseExceptionGroup):
            pending.extend(current.exceptions)
            continue
        yield current
        if behind := current.__cause__ or current.__context__:
            pending.append(behind)


def is_from_server(error: MCPError) -> bool:
    """Whether the server sent this error, and not the SDK on behalf of a failed transport."""
    made_up = is_bare_http_error(error) or error.message.startswith(
        _WRONG_ENDPOINT + _BROKEN_STREAM
    )
    return type(error) is MCPError and not made_up


def is_bare_http_error(error: BaseException) -> bool:
    """An HTTP error status, with no JSON-RPC error in its body."""
    return str(error) in _BARE_HTTP_ERRORS


def is_wrong_endpoint(error: BaseException) -> bool:
    """Something answered over HTTP, but not as an MCP server does."""
    return str(error).startswith(_WRONG_ENDPOINT)


def is_unparsed_reply(error: BaseException) -> bool:
    """The server answered with JSON or an event, but not with a JSON-RPC reply."""
    return str(error).startswith(("Failed to parse JSON", "Failed to parse SSE"))


def is_too_deep(error: BaseException) -> bool:
    return bool(_TOO_DEEP.match(str(error)))


def summary(error: BaseException) -> str:
    """The error's text, without the list of each way in which a reply is not MCP."""
    text = str(error) or type(error).__name__
    return text.partition(":")[0].partition("\n")[0] if "validation error" in text else text


def mismatched_issuers(error: BaseException) -> tuple[str, str] | None:
    """The issuer that a server lists, and the other one that its metadata gives."""
    found = _OTHER_ISSUER.fullmatch(str(error))
    return (found[1], found[2]) if found else None


def without_advice_for_programmers(error: BaseException) -> str:
    """Some OAuth errors end by naming an option of the SDK, which a user cannot set."""
    return _FOR_PROGRAMMERS.sub("", str(error))
