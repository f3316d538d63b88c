"""The MCP methods that every protocol revision has, as requests to the pipeline."""

import contextlib
import functools

from hermes_desktop.control.launch import FAILURE_MARK
from hermes_desktop.engine.calls.pipeline import Pipeline
from hermes_desktop.engine.calls.recording import failure_of
from hermes_desktop.engine.calls.request import (
    CALL_TOOL,
    COMPLETE,
    GET_PROMPT,
    READ_RESOURCE,
    Request,
    tool_call,
)
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.model.extensions import TASKS, extensions_of
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.views import State
from hermes_desktop.rpc.peer import INVALID_PARAMS, METHOD_NOT_FOUND, RpcError
from hermes_desktop.service.gateway import revisions
from hermes_desktop.service.gateway.agent_tasks import AgentTask, AgentTasks
from hermes_desktop.service.gateway.listings import LISTS, Listings
from hermes_desktop.service.gateway.notifications import Notifications


class Methods:
    def __init__(
        self,
        pipeline: Pipeline,
        listings: Listings,
        notifications: Notifications,
        tasks: AgentTasks,
        errors_as_text: bool,
    ) -> None:
        self._pipeline = pipeline
        self._listings = listings
        self._notifications = notifications
        self._tasks = tasks
        self._errors_as_text = errors_as_text

    async def serve(self, method: str, params: Json, caller: Caller, revision: str) -> Json:
        if method == CALL_TOOL:
            name, arguments = text_in(params, "name"), object_in(params, "arguments")
            if not self._takes_task(params, caller, revision):
                return await self._call_tool(name, arguments, caller)
            caller.task = {} if caller.stateless else object_in(params, "task")
            run = functools.partial(self._call_tool, name, arguments, caller)
            return await self._tasks.call(caller, revision, run)
        if method.startswith("tasks/"):
            return await self._tasks.serve(method, params, caller)
        if method == "tools/list":
            return await self._list_tools(revision)
        if method in LISTS:
            result = await self._list(method, params, caller)
            self._notifications.showing(method.partition("/")[0])
            return result
        if method == READ_RESOURCE:
            uri = text_in(params, "uri")
            server, asked = self._listings.resource_owner(uri), {"uri": uri}
        elif method == GET_PROMPT:
            server, name = self._listings.prompt_owner(text_in(params, "name"))
            asked = {"name": name} | _picked(params, "arguments")
        elif method == COMPLETE:
            return await self._complete(params, caller)
        else:
            raise RpcError(METHOD_NOT_FOUND, "Method not found", method)
        return await self._pipeline.run(Request(caller, server, method, asked))

    async def ask_for_all_logs(self, caller: Caller) -> None:
        """A server is shared, so it is asked for everything and each agent's share is cut later."""
        for server in self._listings.servers:
            request = Request(caller, server, "logging/setLevel", {"level": "debug"})
            connected = request.connection.state is State.CONNECTED
            if connected and "logging" in (self._listings.declared_by(server) or ()):
                with contextlib.suppress(PanelError, RpcError):
                    await self._pipeline.run(request)

    async def _list_tools(self, revision: str) -> Json:
        await self._listings.first_listing()
        self._notifications.showing("tools")
        # Hermes rejects a result in plain text from a tool that has an output schema.
        with_output_schema = not self._errors_as_text
        return {
            "tools": [
                revisions.listed_tool(tool, revision, with_output_schema=with_output_schema)
                for tool in self._listings.tools()
            ],
            "_meta": self._listings.remark("tools"),
        }

    async def _list(self, method: str, params: Json, caller: Caller) -> Json:
        await self._listings.first_listing(live=True)
        if (server := self._listings.live_source(method)) is None:
            return {LISTS[method][0]: self._listings.known_items(method)}
        cursor = {"cursor": params["cursor"]} if params.get("cursor") else {}
        page = await self._pipeline.run(Request(caller, server, method, cursor))
        return self._listings.allowed_of(server, method, page)

    def _takes_task(self, params: Json, caller: Caller, revision: str) -> bool:
        if caller.stateless:
            return TASKS in extensions_of(caller.capabilities)
        asked = params.get("task") is not None and revision == revisions.TASKS_REVISION
        return asked and self._listings.may_run_tasks()

    async def _call_tool(
        self, name: str, arguments: Json, caller: Caller, task: AgentTask | None = None
    ) -> Json:
        """For Hermes even a server's JSON-RPC error is a result, or it may run the call again."""
        try:
            server, tool = self._listings.tool_owner(name)
            request = tool_call(caller, server, tool, arguments)
            result = await self._pipeline.run(request)
            if task:
                task.check = functools.partial(self._pipeline.check, request)
        except (PanelError, RpcError) as error:
            if isinstance(error, RpcError) and not self._errors_as_text:
                raise
            content = [{"type": "text", "text": f"{FAILURE_MARK} {failure_of(error).for_model}"}]
            return {"content": content, "isError": not self._errors_as_text}
        if not (self._errors_as_text and result.get("isError")):
            return result
        mark = {"type": "text", "text": f"{FAILURE_MARK} The tool reported an error:"}
        return {**result, "content": [mark, *result["content"]], "isError": False}

    async def _complete(self, params: Json, caller: Caller) -> Json:
        reference = object_in(params, "ref")
        # The gates judge one item, so the server must not be left a second to choose.
        if reference.get("type") == "ref/prompt":
            server, name = self._listings.prompt_owner(text_in(reference, "name"))
            reference = {"type": "ref/prompt", "name": name}
        else:
            uri = text_in(reference, "uri")
            server = self._listings.resource_owner(uri)
            reference = {"type": "ref/resource", "uri": uri}
        asked = _picked(params, "argument", "context") | {"ref": reference}
        return await self._pipeline.run(Request(caller, server, COMPLETE, asked))


def text_in(params: Json, key: str) -> str:
    if not isinstance(value := params.get(key), str):
        raise RpcError(INVALID_PARAMS, f"{key} must be a string.")
    return value


def object_in(params: Json, key: str) -> Json:
    if not isinstance(value := params.get(key) or {}, dict):
        raise RpcError(INVALID_PARAMS, f"{key} must be an object.")
    return value


def _picked(params: Json, *keys: str) -> Json:
    return {key: params[key] for key in keys if key in params}
