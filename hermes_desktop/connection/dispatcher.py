"""What a proxy needs on top of any transport's dispatcher.

It tells when the stream ends, hands on notifications in order and unparsed, and mends tool
lists, of which the SDK would reject the whole for one bad tool.
"""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

import anyio
from anyio.abc import TaskStatus
from mcp.shared.dispatcher import (
    CallOptions,
    Dispatcher,
    OnNotify,
    OnNotifyIntercept,
    OnRequest,
    run_notify_intercept,
)
from mcp.types.methods import validate_server_result

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.contracts import Owner
from hermes_desktop.connection.results import fill_defaults
from hermes_desktop.model import limits
from hermes_desktop.model.messages import Json, say
from hermes_desktop.rpc.json_lines import nests_deeper


class SessionDispatcher:
    def __init__(
        self, inner: Dispatcher[Any], owner: Owner, on_notification: Callable[[str, Json], None]
    ) -> None:
        self._inner = inner
        self._owner = owner
        self._on_notification = on_notification
        self.ended = asyncio.Event()
        self.protocol = "2025-11-25"
        self.sift_tools = False

    async def run(
        self,
        on_request: OnRequest,
        on_notify: OnNotify,
        on_notify_intercept: OnNotifyIntercept | None = None,
        *,
        task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED,
    ) -> None:
        def intercept(method: str, params: Mapping[str, Any] | None) -> bool:
            if method in sdk_compat.LISTEN_NOTIFICATIONS:
                run_notify_intercept(on_notify_intercept, method, params)
            else:
                self._owner.traced("notification", method, params or {})
                self._on_notification(method, dict(params or {}))
            return True

        try:
            await self._inner.run(on_request, on_notify, intercept, task_status=task_status)
        finally:
            self.ended.set()

    async def notify(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> None:
        await self._inner.notify(method, params, opts)

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> Json:
        self._owner.traced("request", method, params)
        try:
            result = await self._inner.send_raw_request(method, params, opts)
        except Exception as error:
            self._owner.traced("error", method, str(error))
            raise
        self._owner.traced("result", method, result)
        fill_defaults(method, self.protocol, result)
        if method == "tools/list" and isinstance(result.get("tools"), list):
            result["tools"] = [_mended(tool) for tool in result["tools"] if isinstance(tool, dict)]
            result["tools"] = [tool for tool in result["tools"] if self._is_usable(tool, result)]
        return result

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
