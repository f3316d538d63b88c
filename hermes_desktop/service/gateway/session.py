"""The MCP server that one relay reaches, for clients of every protocol revision.

It works on plain JSON and not through the SDK's server, so that it can list stored tools before
the SDK has loaded, and pass results on as they were sent.
"""

import asyncio
import contextlib
import functools
from typing import Any

from hermes_desktop.connection.contracts import LIST_KINDS, LOG_LEVEL_KEY, ROOTS
from hermes_desktop.control.launch import FAILURE_MARK
from hermes_desktop.engine.calls.pipeline import Call, server_error
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.servers.callers import LOG_LEVELS, Caller, is_at_least
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.tasks import Tasks, within
from hermes_desktop.model.views import State
from hermes_desktop.rpc.peer import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    Peer,
    RequestId,
    RpcError,
)
from hermes_desktop.service.gateway import revisions
from hermes_desktop.service.gateway.input_rounds import Exchanges
from hermes_desktop.service.gateway.listings import LISTS, Offer
from hermes_desktop.service.gateway.notifications import Notices
from hermes_desktop.service.gateway.revisions import (
    HANDSHAKE_REVISIONS,
    RESERVED,
    STATELESS_REVISIONS,
)

_UNSUPPORTED_REVISION = -32022
_ROOTS_SECONDS = 5
_MAY_ASK = ("tools/call", "prompts/get", "resources/read")


class Face:
    def __init__(
        self,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        engine: Engine,
        greeting: Json,
    ) -> None:
        self._engine = engine
        self._errors_as_text = bool(greeting.get("errors_as_text"))
        self._peer = Peer(streams, self._handle, self._notified)
        self._agent = engine.attach(
            greeting.get("server"),
            greeting.get("environ", {}),
            greeting.get("cwd", ""),
            self._forward,
        )
        self._offer = Offer(engine, self._agent)
        self._notices = Notices(engine, self._agent, self._offer, self._peer.notify)
        self._exchanges = Exchanges()
        self._tasks = Tasks()
        self._revision = HANDSHAKE_REVISIONS[-1]
        self._capabilities: Json = {}
        self._log_level = "debug"
        self._resumed = bool(greeting.get("resumed"))
        self._named = False

    async def run(self) -> None:
        try:
            await self._peer.run()
        finally:
            self._engine.detach(self._agent)
            self._notices.close()
            await self._exchanges.close()
            await self._tasks.close()

    async def _handle(self, method: str, params: Json, request_id: RequestId) -> Json:
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        try:
            if method == "server/discover" or f"{RESERVED}protocolVersion" in meta:
                return await self._handle_stateless(method, params, meta, request_id)
            caller = self._caller(params, meta, self._capabilities, self._log_level)
            caller.ask = self._ask
            result = await self._handle_handshake(method, params, caller)
            return revisions.shaped(method, result, self._revision)
        except PanelError as error:
            raise RpcError(
                INTERNAL_ERROR, self._engine.context.redact(error.message.text)
            ) from None

    async def _handle_handshake(self, method: str, params: Json, caller: Caller) -> Json:
        if method == "initialize":
            return await self._initialize(params)
        if method == "logging/setLevel":
            await self._set_log_level(_text(params, "level"), caller)
        elif method in ("resources/subscribe", "resources/unsubscribe"):
            await self._notices.subscribe(_text(params, "uri"), method == "resources/subscribe")
        elif method != "ping":
            return await self._serve(method, params, caller, self._revision)
        return {}

    async def _handle_stateless(
        self, method: str, params: Json, meta: Json, request_id: RequestId
    ) -> Json:
        revision, capabilities = (
            meta.get(RESERVED + key) for key in ("protocolVersion", "clientCapabilities")
        )
        if not isinstance(revision, str) or not isinstance(capabilities, dict):
            raise RpcError(
                INVALID_PARAMS, "_meta needs the protocol version and client capabilities."
            )
        if revision not in STATELESS_REVISIONS:
            data = {
                "supported": [*STATELESS_REVISIONS, *HANDSHAKE_REVISIONS],
                "requested": revision,
            }
            raise RpcError(_UNSUPPORTED_REVISION, "Unsupported protocol version", data)
        self._introduce(meta.get(f"{RESERVED}clientInfo"))
        caller = self._caller(params, meta, capabilities, str(meta.get(LOG_LEVEL_KEY, "")))
        if method == "server/discover":
            result = {"supportedVersions": list(STATELESS_REVISIONS), **await self._description()}
        elif method == "subscriptions/listen":
            self._resume_notices()
            await self._notices.listen(request_id, _object(params, "notifications"))
            result = {}
        elif method in _MAY_ASK:
            serve = functools.partial(self._serve_plainly, method, params, caller, revision)
            result = await self._exchanges.run(params, caller, serve)
            if result.get("resultType") == "input_required":
                return result
        else:
            result = await self._serve(method, params, caller, revision)
        return revisions.shaped(method, result, revision)

    async def _serve_plainly(
        self, method: str, params: Json, caller: Caller, revision: str
    ) -> Json:
        try:
            return await self._serve(method, params, caller, revision)
        except PanelError as error:
            raise RpcError(INTERNAL_ERROR, error.message.text) from None

    async def _serve(self, method: str, params: Json, caller: Caller, revision: str) -> Json:
        if method == "tools/call":
            return await self._call_tool(
                _text(params, "name"), _object(params, "arguments"), caller
            )
        if method == "tools/list":
            await self._offer.first_listing()
            self._notices.showing("tools")
            # Hermes rejects a result in plain text from a tool that has an output schema.
            listed = functools.partial(
                revisions.listed_tool, with_output_schema=not self._errors_as_text
            )
            return {"tools": [listed(tool, revision) for tool in self._offer.tools()]}
        if method in LISTS:
            result = await self._offer.items(method, params, caller)
            self._notices.showing(method.partition("/")[0])
            return result
        if method == "resources/read":
            return await Call(self._offer.resource_owner(_text(params, "uri")), caller).request(
                method, params
            )
        if method == "prompts/get":
            server, name = self._offer.prompt_owner(_text(params, "name"))
            return await Call(server, caller).request(method, {**params, "name": name})
        if method == "completion/complete":
            return await self._complete(params, caller)
        raise RpcError(METHOD_NOT_FOUND, "Method not found", method)

    async def _call_tool(self, name: str, arguments: Json, caller: Caller) -> Json:
        """Failures are results, never JSON-RPC errors, which make Hermes run the call again."""
        try:
            server, tool = self._offer.tool_owner(name)
            result = await Call(server, caller).tool(tool, arguments)
        except PanelError as error:
            return self._failure(error.message.text)
        except RpcError as error:
            # -32000 is also "connection closed" to the SDKs, so it is not passed on either.
            if not self._errors_as_text and error.code != -32000:
                raise
            return self._failure(server_error(error).text)
        if not (self._errors_as_text and result.get("isError")):
            return result
        mark = {"type": "text", "text": f"{FAILURE_MARK} The tool reported an error:"}
        return {**result, "content": [mark, *result["content"]], "isError": False}

    def _failure(self, text: str) -> Json:
        content = [{"type": "text", "text": f"{FAILURE_MARK} {text}"}]
        return {"content": content, "isError": not self._errors_as_text}

    async def _complete(self, params: Json, caller: Caller) -> Json:
        reference = _object(params, "ref")
        if "name" in reference:
            server, name = self._offer.prompt_owner(_text(reference, "name"))
            reference = {**reference, "name": name}
        else:
            server = self._offer.resource_owner(_text(reference, "uri"))
        asked: Json = {key: params[key] for key in ("argument", "context") if key in params}
        return await Call(server, caller).aside("completion/complete", {**asked, "ref": reference})

    async def _initialize(self, params: Json) -> Json:
        asked = params.get("protocolVersion")
        self._revision = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
        self._capabilities = _object(params, "capabilities")
        self._introduce(params.get("clientInfo"))
        self._agent.between_calls = self._caller({}, {}, self._capabilities, self._log_level)
        self._agent.between_calls.ask = self._ask
        answer = {"protocolVersion": self._revision, "serverInfo": revisions.SERVER_INFO}
        return answer | await self._description()

    async def _description(self) -> Json:
        await self._offer.first_listing()
        text = self._offer.instructions()
        return {"capabilities": self._offer.capabilities()} | (
            {"instructions": text} if text else {}
        )

    def _introduce(self, info: Any) -> None:
        if self._named or not isinstance(info, dict):
            return
        self._named = True
        name = str(info.get("title") or info.get("name") or "agent")[:60]
        # Hermes keeps the SDK's default name, and only `route` writes this flag.
        self._agent.name = "Hermes" if name == "mcp" and self._errors_as_text else name
        for server in self._engine.servers_of(self._agent):
            server.mark(Aspect.STATE)

    async def _set_log_level(self, level: str, caller: Caller) -> None:
        if level not in LOG_LEVELS:
            raise RpcError(INVALID_PARAMS, f"The level must be one of {', '.join(LOG_LEVELS)}.")
        self._log_level = level
        # The server is shared, so it is asked for everything and each agent's share is cut here.
        for server, inventory in self._offer.inventories():
            connected = server.line_for(self._agent).state is State.CONNECTED
            if connected and "logging" in inventory.catalogue.capabilities:
                with contextlib.suppress(PanelError, RpcError):
                    await Call(server, caller).aside("logging/setLevel", {"level": "debug"})

    def _caller(self, params: Json, meta: Json, capabilities: Json, log_level: str) -> Caller:
        token = meta.get("progressToken")
        return Caller(
            self._agent.name,
            self._agent,
            capabilities,
            on_progress=None if token is None else functools.partial(self._progressed, token),
            on_log=functools.partial(self._logged, log_level),
            log_level=log_level,
            meta=revisions.own_meta(params),
        )

    def _progressed(self, token: object, params: Json) -> None:
        self._peer.notify("notifications/progress", {**params, "progressToken": token})

    def _logged(self, threshold: str, params: Json) -> None:
        if is_at_least(params.get("level"), threshold):
            self._peer.notify("notifications/message", self._engine.context.redact.deep(params))

    def _forward(self, method: str, params: Json) -> None:
        if method != "notifications/message":
            self._notices.forward(method, params)
        elif self._notices.unprompted:
            self._logged(self._log_level, params)

    async def _ask(self, method: str, params: Json, key: str) -> Json:
        try:
            answer = await self._peer.request(method, params)
        except ConnectionError:
            raise RpcError(INTERNAL_ERROR, "The client has gone.") from None
        if not isinstance(answer, dict):
            raise RpcError(INTERNAL_ERROR, "The client's answer is invalid.")
        return answer

    def _notified(self, method: str, params: Json) -> None:
        if method == "notifications/initialized":
            self._notices.unprompted = True
            for kind in LIST_KINDS:
                self._notices.showing(kind, unless_shown=True)
            self._resume_notices()
        if method in ("notifications/initialized", "notifications/roots/list_changed"):
            self._tasks.spawn(self._fetch_roots(), "roots")

    def _resume_notices(self) -> None:
        if self._resumed:
            self._resumed = False
            self._notices.resume()

    async def _fetch_roots(self) -> None:
        if "roots" not in self._capabilities:
            return
        with contextlib.suppress(RpcError, TimeoutError):
            roots = (await within(self._ask(ROOTS, {}, ""), _ROOTS_SECONDS)).get("roots")
            self._agent.roots = tuple(each for each in roots or () if isinstance(each, dict))
            for server in self._engine.servers_of(self._agent):
                server.settle()


def _text(params: Json, key: str) -> str:
    if not isinstance(value := params.get(key), str):
        raise RpcError(INVALID_PARAMS, f"{key} must be a string.")
    return value


def _object(params: Json, key: str) -> Json:
    if not isinstance(value := params.get(key) or {}, dict):
        raise RpcError(INVALID_PARAMS, f"{key} must be an object.")
    return value
