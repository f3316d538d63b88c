"""The MCP server that one relay reaches, for clients of every protocol revision.

It works on plain JSON and not through the SDK's server, so that it can list stored tools before
the SDK has loaded, and pass results on as they were sent.
"""

import asyncio
import contextlib
import functools
from typing import Any

from hermes_desktop.clients.known import agent_name
from hermes_desktop.connection.contracts import LIST_KINDS, LOG_LEVEL_KEY, ROOTS
from hermes_desktop.control.environment import ASK_FOR_VARIABLES
from hermes_desktop.engine.calls.inbox import LOG_MESSAGE
from hermes_desktop.engine.calls.request import CALLS
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.launch.supplier import Supplier
from hermes_desktop.engine.servers.callers import LOG_LEVELS, Agent, Caller, is_at_least
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.model.agents import agent_key
from hermes_desktop.model.extensions import (
    TASKS,
    about_task,
    declaration,
    experimental_of,
    extensions_of,
    related_task,
)
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.tasks import Tasks, within
from hermes_desktop.rpc.peer import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    Peer,
    RequestId,
    RpcError,
)
from hermes_desktop.service.gateway import revisions
from hermes_desktop.service.gateway.agent_process import network_settings
from hermes_desktop.service.gateway.agent_tasks import AgentTasks
from hermes_desktop.service.gateway.caution import Caution
from hermes_desktop.service.gateway.input_rounds import InputRounds
from hermes_desktop.service.gateway.listings import Listings
from hermes_desktop.service.gateway.methods import Methods, object_in, text_in
from hermes_desktop.service.gateway.notifications import Notifications
from hermes_desktop.service.gateway.revisions import (
    HANDSHAKE_REVISIONS,
    RESERVED,
    STATELESS_REVISIONS,
)

_UNSUPPORTED_REVISION = -32022
_ROOTS_SECONDS = 5
_ABOUT_THE_SESSION = frozenset(
    ("initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")
)


class AgentSession:
    def __init__(
        self,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        engine: Engine,
        greeting: Json,
    ) -> None:
        self._fleet = engine.fleet
        self._config = engine.config
        self._redact = engine.redact
        self._errors_as_text = bool(greeting.get("errors_as_text"))
        self._peer = Peer(streams, self._handle, self._notified)
        # A relay of version 1 brings its whole environment, and would pass our question on.
        self._brought_variables = "environ" in greeting
        agent = self._agent = Agent(
            greeting.get("server"),
            greeting.get("environ", {}),
            greeting.get("cwd", ""),
            self._forward,
        )
        agent.surroundings = greeting.get("surroundings", {})
        self._named = bool(label := agent_key(str(greeting.get("agent") or "")))
        agent.name = label or (HERMES_AGENT if self._errors_as_text else agent.name)
        self._relay_pid = greeting.get("pid")
        self._supplier = Supplier(self._ask_for_variables, self._take_variables, agent.server)
        self._attached = asyncio.Event()
        catalog = Catalog(Caller(agent.name, agent), engine.config.current)
        patience = engine.timing.first_listing
        self._listings = Listings(
            agent,
            catalog,
            engine.fleet,
            engine.names,
            patience,
            plain_names=bool(greeting.get("plain_names")),
        )
        self._notifications = Notifications(
            agent, self._listings, engine.pipeline, engine.changes, self._peer.notify
        )
        self._agent_tasks = AgentTasks(self._notifications.task_changed)
        self._methods = Methods(
            engine.pipeline,
            self._listings,
            self._notifications,
            self._agent_tasks,
            self._errors_as_text,
        )
        self._caution = Caution(agent, engine.screening, self._peer.notify, greeting)
        self._input_rounds = InputRounds()
        self._tasks = Tasks()
        self._revision = HANDSHAKE_REVISIONS[-1]
        self._capabilities: Json = {}
        self._log_level = "debug"
        self._resumed = bool(greeting.get("resumed"))

    async def run(self) -> None:
        self._tasks.spawn(self._attach(), "attach agent")
        try:
            await self._peer.run()
        finally:
            self._tasks.cancel()
            self._config.suppliers.discard(self._supplier)
            self._fleet.detach(self._agent)
            self._notifications.close()
            self._caution.close()
            await self._input_rounds.close()
            await self._agent_tasks.close()
            await self._supplier.close()
            await self._tasks.close()

    async def _attach(self) -> None:
        """Its variables decide which process an agent gets, so they come first."""
        if not self._brought_variables:
            self._config.suppliers.add(self._supplier)
            while names := self._supplier.lacking(self._config.current()):
                await self._supplier.supply(names)
        if self._relay_pid and any(each.entry.launch.url for each in self._listings.servers):
            inherited = await asyncio.to_thread(network_settings, self._relay_pid)
            self._agent.surroundings = inherited | self._agent.surroundings
        self._fleet.attach(self._agent)
        self._attached.set()

    async def _ask_for_variables(self, names: list[str]) -> object:
        return await self._peer.request(ASK_FOR_VARIABLES, {"names": names})

    def _take_variables(self, values: dict[str, str]) -> None:
        self._agent.environ |= values
        for server in self._listings.servers:
            if not values.keys().isdisjoint(server.variable_names):
                server.settle()

    async def _handle(self, method: str, params: Json, request_id: RequestId) -> Json:
        await self._attached.wait()
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        try:
            if method == "server/discover" or f"{RESERVED}protocolVersion" in meta:
                return await self._handle_stateless(method, params, meta, request_id)
            caller = self._caller(params, meta, self._capabilities, self._log_level)
            caller.ask = self._ask
            if method in _ABOUT_THE_SESSION:
                result = await self._handle_handshake(method, params, caller)
            else:
                result = await self._methods.serve(method, params, caller, self._revision)
        except PanelError as error:
            raise self._as_rpc_error(error) from None
        return revisions.shaped(method, result, self._revision)

    async def _handle_handshake(self, method: str, params: Json, caller: Caller) -> Json:
        if method == "initialize":
            return await self._initialize(params)
        if method == "logging/setLevel":
            await self._set_log_level(text_in(params, "level"), caller)
        elif method != "ping":
            await self._notifications.subscribe(
                text_in(params, "uri"), method == "resources/subscribe"
            )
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
        caller.stateless = True
        if not self._agent.declared:
            await self._take_extensions(capabilities)
        if method == "server/discover":
            description = await self._description(revision)
            result = {"supportedVersions": list(STATELESS_REVISIONS), **description}
        elif method == "subscriptions/listen":
            self._resume_notices()
            wanted = object_in(params, "notifications")
            task_ids = wanted["taskIds"] if isinstance(wanted.get("taskIds"), list) else []
            own = [each for each in task_ids if each in self._agent_tasks]
            await self._notifications.listen(request_id, wanted, own)
            result = {}
        elif method in CALLS:
            serve = functools.partial(self._serve, method, params, caller, revision)
            result = await self._input_rounds.run(params, caller, serve)
            if result.get("resultType") == "input_required":
                return result
        else:
            result = await self._methods.serve(method, params, caller, revision)
        return revisions.shaped(method, result, revision, self._identity())

    def _identity(self) -> Json:
        identity = self._listings.remark("serverInfo")
        return identity if identity.get("name") else revisions.SERVER_INFO

    async def _serve(self, method: str, params: Json, caller: Caller, revision: str) -> Json:
        try:
            return await self._methods.serve(method, params, caller, revision)
        except PanelError as error:
            raise self._as_rpc_error(error) from None

    def _as_rpc_error(self, error: PanelError) -> RpcError:
        return RpcError(INTERNAL_ERROR, self._redact(error.message.for_model))

    async def _initialize(self, params: Json) -> Json:
        asked = params.get("protocolVersion")
        self._revision = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
        self._capabilities = object_in(params, "capabilities")
        self._introduce(params.get("clientInfo"))
        self._agent.between_calls = self._caller({}, {}, self._capabilities, self._log_level)
        self._agent.between_calls.ask = self._ask
        await self._take_extensions(self._capabilities)
        description = await self._description(self._revision)
        return {"protocolVersion": self._revision, "serverInfo": self._identity(), **description}

    async def _take_extensions(self, capabilities: Json) -> None:
        """They may move the agent to another process, which may list other tools."""
        extensions = extensions_of(capabilities)
        extensions.pop(TASKS, None)  # We speak that one to each side ourselves.
        if not (declared := declaration(extensions, experimental_of(capabilities))):
            return
        self._agent.declared = declared
        await self._listings.first_listing()
        for server in self._listings.servers:
            server.settle()
        await self._listings.own_listing()

    async def _description(self, revision: str) -> Json:
        await self._listings.first_listing()
        text = self._listings.instructions()
        return {
            "capabilities": self._listings.capabilities(revision),
            "_meta": self._listings.remark("greeting"),
        } | ({"instructions": text} if text else {})

    def _introduce(self, info: Any) -> None:
        if not self._named and isinstance(info, dict):
            self._take_name(info)
        self._caution.follow()

    def _take_name(self, info: Json) -> None:
        self._named = True
        own = str(info.get("name") or info.get("title") or "")
        # Hermes keeps the SDK's default name, and only `route` writes this flag.
        name = HERMES_AGENT if own == "mcp" and self._errors_as_text else agent_name(own) or own
        self._agent.name = agent_key(name) or self._agent.name
        self._fleet.follow_agent(self._agent)

    async def _set_log_level(self, level: str, caller: Caller) -> None:
        if level not in LOG_LEVELS:
            raise RpcError(INVALID_PARAMS, f"The level must be one of {', '.join(LOG_LEVELS)}.")
        self._log_level = level
        await self._methods.ask_for_all_logs(caller)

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
        self._tell("notifications/progress", params | {"progressToken": token})

    def _logged(self, threshold: str, params: Json) -> None:
        if is_at_least(params.get("level"), threshold):
            self._tell(LOG_MESSAGE, params)

    def _tell(self, method: str, params: Json) -> None:
        """A task is named only by the id that this agent has for it."""
        task_id, params = related_task(params), revisions.with_own_meta(params)
        if task_id in self._agent_tasks:
            params = about_task(str(task_id), params)
        self._peer.notify(method, params)

    def _forward(self, method: str, params: Json) -> None:
        if method != LOG_MESSAGE:
            self._notifications.forward(method, params)
        elif self._notifications.unprompted:
            self._logged(self._log_level, params)

    async def _ask(self, method: str, params: Json, key: str) -> Json:
        try:
            answer = await self._peer.request(method, revisions.as_request(params))
        except ConnectionError:
            raise RpcError(INTERNAL_ERROR, "The client has gone.") from None
        if not isinstance(answer, dict):
            raise RpcError(INTERNAL_ERROR, "The client's answer is invalid.")
        return answer

    def _notified(self, method: str, params: Json) -> None:
        if method == "notifications/initialized":
            self._notifications.unprompted = True
            for kind in LIST_KINDS:
                self._notifications.showing(kind, unless_shown=True)
            self._resume_notices()
        if method in ("notifications/initialized", "notifications/roots/list_changed"):
            self._tasks.spawn(self._fetch_roots(), "roots")

    def _resume_notices(self) -> None:
        if self._resumed:
            self._resumed = False
            self._notifications.resume()

    async def _fetch_roots(self) -> None:
        if "roots" not in self._capabilities:
            return
        with contextlib.suppress(RpcError, TimeoutError):
            roots = (await within(self._ask(ROOTS, {}, ""), _ROOTS_SECONDS)).get("roots")
            self._agent.roots = tuple(each for each in roots or () if isinstance(each, dict))
            for server in self._listings.servers:
                server.settle()
