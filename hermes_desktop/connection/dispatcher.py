"""The SDK's dispatcher, with the three things that a proxy needs from it.

It tells when the stream ends, hands on notifications in order and unparsed, and mends tool
lists, of which the SDK would reject the whole for one bad tool.
"""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from mcp.shared.dispatcher import CallOptions
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.types.methods import validate_server_result

from hermes_desktop.connection.contracts import Owner
from hermes_desktop.connection.results import fill_defaults
from hermes_desktop.connection.shortcut import Shortcut
from hermes_desktop.connection.transports.base import Streams
from hermes_desktop.model import limits
from hermes_desktop.model.messages import Json, say
from hermes_desktop.rpc.json_lines import nests_deeper

_FOR_THE_SDK = ("notifications/cancelled", "notifications/subscriptions/acknowledged")


class WatchedDispatcher(JSONRPCDispatcher[Any]):
    def __init__(
        self,
        streams: Streams,
        shortcut: Shortcut | None,
        owner: Owner,
        on_notification: Callable[[str, Json], None],
    ) -> None:
        super().__init__(*streams)
        self._owner = owner
        self._on_notification = on_notification
        self._shortcut = shortcut
        if shortcut:
            shortcut.on_notification = self._intercept
        self.notify_filter = lambda each: (
            None if self._intercept(each.method, each.params or {}) else each
        )
        self.ended = asyncio.Event()
        self.protocol = "2025-11-25"
        self.sift_tools = False

    async def run(self, *args: Any, **kwargs: Any) -> None:
        try:
            await super().run(*args, **kwargs)
        finally:
            self.ended.set()
            if self._shortcut:
                self._shortcut.close()

    async def send_raw_request(
        self,
        method: str,
        params: Mapping[str, Any] | None,
        opts: CallOptions | None = None,
        **kwargs: Any,
    ) -> Json:
        self._owner.traced("request", method, params)
        try:
            result = await super().send_raw_request(method, params, opts, **kwargs)
        except Exception as error:
            self._owner.traced("error", method, str(error))
            raise
        self._owner.traced("result", method, result)
        fill_defaults(method, self.protocol, result)
        if method == "tools/list" and isinstance(result.get("tools"), list):
            result["tools"] = [_mended(tool) for tool in result["tools"] if isinstance(tool, dict)]
            result["tools"] = [tool for tool in result["tools"] if self._is_usable(tool, result)]
        return result

    def _intercept(self, method: str, params: Json) -> bool:
        if method in _FOR_THE_SDK:
            return False
        self._owner.traced("notification", method, params)
        self._on_notification(method, params)
        return True

    def _is_usable(self, tool: Json, page: Json) -> bool:
        try:
            if nests_deeper(tool, limits.NESTING):
                raise ValueError("nested too deeply")
            if self.sift_tools:
                validate_server_result("tools/list", self.protocol, {**page, "tools": [tool]})
        except ValueError:
            self._owner.complain(
                say(
                    "The tool {tool} has an invalid definition and is left out",
                    "Report this to the server's author.",
                    tool=self._owner.log.clean(str(tool.get("name")))[:200],
                )
            )
            return False
        return True


def _mended(tool: Json) -> Json:
    schema = tool.get("inputSchema")
    if isinstance(schema, dict) and "type" in schema:
        return tool
    return {
        **tool,
        "inputSchema": {"type": "object", **(schema if isinstance(schema, dict) else {})},
    }
