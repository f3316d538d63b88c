"""One open MCP session, in plain JSON, for every protocol revision that the SDK speaks."""

import asyncio
import contextlib
import itertools
import re
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from http.client import responses
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.client.session import ClientSession
from mcp.client.subscriptions import listen
from mcp.shared.dispatcher import Dispatcher
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from hermes_desktop.connection import paging, sdk_compat
from hermes_desktop.connection.contracts import (
    CAPABILITIES_KEY,
    LIST_KINDS,
    LOG_LEVEL_KEY,
    Ask,
    CallFailed,
    Halt,
    Owner,
    ProcessSpec,
    SessionExpired,
    Spec,
)
from hermes_desktop.connection.diagnosis import diagnose
from hermes_desktop.connection.dispatcher import SessionDispatcher
from hermes_desktop.connection.results import (
    MalformedReply,
    OverNestedReply,
    checked,
    fill_defaults,
    is_reply,
)
from hermes_desktop.connection.server_requests import client_callbacks
from hermes_desktop.connection.transports.stdio import StdioTransport
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.extensions import declaration, made_task
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.version import __version__
from hermes_desktop.rpc.peer import RpcError

if TYPE_CHECKING:
    from hermes_desktop.connection.transports.remote import RemoteTransport

ENDED_BY_SERVER = say("The server has ended the session", code=Code.CONNECTION)
_GONE = (400, 410)
_SESSION_GONE = re.compile(r"session|initiali[sz]", re.IGNORECASE)
_TELLING_CHARACTERS = 2_000
_RELISTEN_SECONDS = 1
_LONGEST_RELISTEN_SECONDS = 60
"""A stream that has lasted this long was healthy, so the waits start over."""


class Session:
    _dispatcher: SessionDispatcher
    _sdk: ClientSession

    def __init__(self, owner: Owner, spec: Spec, on_stale: Callable[[str], None]) -> None:
        self._owner = owner
        self._on_stale = on_stale
        self.transport = _transport_for(owner, spec)
        self._progress: dict[str, Callable[[Json], None]] = {}
        self._tokens = itertools.count(1)
        self.capabilities: Json = {}
        self.protocol = ""
        self.modern = False
        self.busy = 0
        self.listening = asyncio.Event()
        """Set once change notices can reach us."""

    @property
    def ended(self) -> asyncio.Event:
        return self._dispatcher.ended

    @contextlib.asynccontextmanager
    async def open(self, *, probe: bool) -> AsyncIterator[None]:
        """With `probe`, offer the stateless revision before the handshake."""
        async with self.transport.open() as dispatcher, self._attach(dispatcher):
            self._dispatcher.doubts_discovery = probe and isinstance(self.transport, StdioTransport)
            await (sdk_compat.negotiate(self._sdk) if probe else self._sdk.initialize())
            self.protocol = self._dispatcher.protocol = self._sdk.protocol_version or ""
            self.modern = self.protocol in MODERN_PROTOCOL_VERSIONS
            self.capabilities = paging.as_json(self._sdk.server_capabilities)
            self.transport.note_activity()
            yield

    def _attach(self, dispatcher: Dispatcher[Any]) -> ClientSession:
        self._dispatcher = SessionDispatcher(dispatcher, self._owner, self._notified)
        self._sdk = ClientSession(
            dispatcher=self._dispatcher,
            client_info=types.Implementation(name="hermes-desktop", version=__version__),
            validate_tool_results=False,
            extensions=self._owner.declared.get("extensions"),
            **client_callbacks(self._owner),
        )
        return self._sdk

    def blank_listing(self) -> Listing:
        greeting = self._sdk.initialize_result or self._sdk.discover_result
        return Listing(
            self.protocol,
            self.capabilities,
            self._sdk.instructions or "",
            identity=paging.as_json(self._sdk.server_info),
            greeting_meta=paging.as_json(greeting).get("_meta", {}),
        )

    async def relist(self, listing: Listing, kind: str) -> Listing:
        """`listing`, with the whole list of one kind fetched anew."""
        if kind == "tools":
            tools, meta = await self._tools()
            return replace(listing, tools=tools, tools_meta=meta)
        if kind not in self.capabilities:
            return listing
        if kind == "prompts":
            return replace(listing, prompts=await self._all("prompts/list", "prompts"))
        return replace(
            listing,
            resources=await self._all("resources/list", "resources"),
            resource_templates=await self._all("resources/templates/list", "resourceTemplates"),
        )

    async def _tools(self) -> tuple[tuple[Json, ...], Json]:
        try:
            return await paging.all_tools(self._sdk, self.send, self._owner.complain)
        except MCPError as error:
            # Some servers have tools and do not declare them, so all are asked.
            if "tools" in self.capabilities or isinstance(error, ConnectionClosedError):
                raise
            return (), {}

    async def _all(self, method: str, key: str) -> tuple[Json, ...]:
        async def page(cursor: str | None) -> tuple[list[Json], str | None]:
            result = await self.send(method, {"cursor": cursor} if cursor else {})
            return result[key], result.get("nextCursor")

        try:
            return await paging.all_pages(page, self._owner.complain)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:
                return ()
            raise

    async def request(
        self,
        method: str,
        params: Json,
        *,
        ask: Ask | None = None,
        on_progress: Callable[[Json], None] | None = None,
        log_level: str = "",
        extensions: Json | None = None,
        experimental: Json | None = None,
        on_round: Callable[[Json], None] | None = None,
        cleanup: contextlib.ExitStack | None = None,
    ) -> Json:
        """The result as sent. Raises RpcError for an error reply, CallFailed or Halt for none.

        `on_round` hears the `_meta` of each result that asks for input.
        If it is a task, its progress goes on being reported until `cleanup` closes.
        """
        meta = dict(params.get("_meta") or {})
        token = f"call-{next(self._tokens)}"
        if on_progress:
            self._progress[token] = on_progress
            meta["progressToken"] = token
        if log_level and self.modern:
            meta[LOG_LEVEL_KEY] = log_level
        if (extensions or experimental) and self.modern:
            meta[CAPABILITIES_KEY] = declaration(extensions, experimental)
        self.transport.note_activity()
        self.busy += 1
        try:
            params = {**params, "_meta": meta}
            if not meta:
                del params["_meta"]
            ask = ask or self._owner.ask
            result = await self._send_and_answer_questions(method, params, ask, on_round)
        except (RpcError, PanelError):
            raise
        except Exception as error:
            raise await self._explain(error) from error
        finally:
            self.busy -= 1
            self._progress.pop(token, None)
            self.transport.note_activity()
        if on_progress and cleanup is not None and made_task(result):
            self._progress[token] = on_progress
            cleanup.callback(self._progress.pop, token, None)
        return result

    async def task_result(self, result: Json) -> Json:
        """Check and mend what a task gave, like the result of any other call."""
        try:
            fill_defaults("tools/call", self.protocol, result)
            return await self._checked("tools/call", result)
        except (ValidationError, OverNestedReply) as error:
            raise await self._explain(error) from error

    async def _send_and_answer_questions(
        self, method: str, params: Json, ask: Ask, on_round: Callable[[Json], None] | None
    ) -> Json:
        """A stateless server asks its questions in results, and is called again with answers."""
        extra: Json = {}
        send = self._send_with_fresh_headers if self.modern else self.send
        for _ in range(limits.INPUT_ROUNDS + 1):
            result = await send(method, params | extra)
            if result.get("resultType") != "input_required":
                return result
            questions: Json = result.get("inputRequests") or {}
            extra = {"requestState": result["requestState"]} if "requestState" in result else {}
            if not questions:
                await asyncio.sleep(0.1)
                continue
            if on_round:
                on_round(result.get("_meta") or {})
            answers = await asyncio.gather(
                *(
                    ask(each["method"], each.get("params") or {}, key)
                    for key, each in questions.items()
                )
            )
            extra["inputResponses"] = dict(zip(questions, answers, strict=True))
        title = "The server asked for input more than {rounds} times in one call"
        raise PanelError(say(title, code=Code.LIMIT, rounds=limits.INPUT_ROUNDS))

    async def _send_with_fresh_headers(self, method: str, params: Json) -> Json:
        try:
            return await self.send(method, params)
        except MCPError as error:
            if error.code != types.HEADER_MISMATCH:
                raise
        # Turned away unread, because the tool's schema now puts other arguments in headers.
        await self._tools()
        self._on_stale("tools")
        return await self.send(method, params)

    async def send(self, method: str, params: Json) -> Json:
        """Not `ClientSession.send_request`, whose models would add a third to a routed call."""
        options = sdk_compat.stamp(self._sdk, method, params)
        result = await self._dispatcher.send_raw_request(method, params, options)
        return await self._checked(method, result)

    async def _checked(self, method: str, result: Json) -> Json:
        try:
            return await checked(method, self.protocol, result)
        except ValidationError:
            pass
        return await checked(method, self.protocol, await self._dispatcher.mend(method, result))

    async def _explain(self, error: Exception) -> Exception:
        status = self.transport.error_status
        if isinstance(error, OverNestedReply) or sdk_compat.is_too_deep(error):
            title = "The server's reply is nested too deeply"
            return CallFailed(say(title, "The call may have run.", code=Code.LIMIT))
        if isinstance(error, ValidationError | MalformedReply):
            title = "The server's reply is malformed"
            return CallFailed(say(title, "The call may have run.", code=Code.MALFORMED))
        if isinstance(error, MCPError) and await self.is_gone(error):
            if not status or status < 500:
                return SessionExpired(ENDED_BY_SERVER)
            # A 5xx may follow work that was done, so only the next call gets the new session.
            self.ended.set()
            return _interrupted(ENDED_BY_SERVER)
        if isinstance(error, MCPError) and is_reply(error):
            return RpcError(error.code, error.message, error.data)
        if sdk_compat.is_bare_http_error(error) and status and status < 500 and status != 401:
            # The server is there, and has turned down this one request.
            return RpcError(types.INVALID_REQUEST, f"HTTP {status} {responses.get(status, '')}")
        diagnosis = diagnose(error, self.transport)
        if isinstance(diagnosis, Halt):
            return diagnosis
        self.transport.needs_health_check.set()
        return _interrupted(diagnosis.message)

    async def is_gone(self, error: MCPError) -> bool:
        if isinstance(error, SessionNotFoundError):
            return True
        if self.modern or isinstance(self.transport, StdioTransport):
            return False
        if not self._suggests_lost_session(error):
            return False
        # A tool that ran can fail like this too. Only a lost session fails another request alike.
        try:
            await self.send("tools/list" if "tools" in self.capabilities else "ping", {})
        except MCPError as second:
            return self._suggests_lost_session(second)
        except ValidationError:
            pass
        return False

    def _suggests_lost_session(self, error: MCPError) -> bool:
        transport = self.transport
        by_status = transport.error_status in _GONE or transport.lost_session
        return by_status or bool(_SESSION_GONE.search(error.message, 0, _TELLING_CHARACTERS))

    async def round_trip(self) -> None:
        """Not a ping, which some servers never answer. Any outcome will do."""
        self.busy += 1  # So that the health check does not take the silence for death.
        try:
            with contextlib.suppress(Exception):
                await self.send("tools/list", {})
        finally:
            self.busy -= 1

    async def follow_changes(self, uris: frozenset[str]) -> None:
        """Keep change notices coming, and updates of these resources, until cancelled."""
        wanted: dict[str, Any] = {
            f"{kind}_list_changed": bool(self.capabilities.get(kind, {}).get("listChanged"))
            for kind in LIST_KINDS
        }
        if not self.modern or not (uris or any(wanted.values())):
            self.listening.set()
            return
        wait = _RELISTEN_SECONDS
        while True:
            began = time.monotonic()
            with contextlib.suppress(Exception):  # The health check finds out what went wrong.
                async with listen(
                    self._sdk, resource_subscriptions=sorted(uris), **wanted
                ) as events:
                    if self.listening.is_set():  # Nothing is replayed, so something may be missed.
                        for kind in LIST_KINDS:
                            self._on_stale(kind)
                    self.listening.set()
                    async for _ in events:
                        pass
            self.listening.set()
            self.transport.needs_health_check.set()
            if time.monotonic() - began >= _LONGEST_RELISTEN_SECONDS:
                wait = _RELISTEN_SECONDS
            await asyncio.sleep(wait)
            wait = min(2 * wait, _LONGEST_RELISTEN_SECONDS)

    def _notified(self, method: str, params: Json) -> None:
        if method == "notifications/progress":
            if on_progress := self._progress.get(str(params.get("progressToken"))):
                on_progress(params)
        elif method.endswith("/list_changed"):
            self._on_stale(method.split("/")[-2])
        else:
            self._owner.notified(method, params)


def _interrupted(cause: Message) -> CallFailed:
    return CallFailed(
        say(
            "The call was interrupted: {cause}",
            "It may have run. Check its effect before you repeat it.",
            code=Code.INTERRUPTED,
            detail=cause.detail,
            cause=cause.headline,
        )
    )


def _transport_for(owner: Owner, spec: Spec) -> "StdioTransport | RemoteTransport":
    if isinstance(spec, ProcessSpec):
        return StdioTransport(owner, spec)
    from hermes_desktop.connection.transports.remote import RemoteTransport

    return RemoteTransport(spec)
