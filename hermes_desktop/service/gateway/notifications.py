"""Telling one agent what has changed, in the way that its protocol revision has for that."""

import asyncio
import contextlib
from collections.abc import Callable

from hermes_desktop.connection.contracts import LIST_KINDS
from hermes_desktop.engine.calls.pipeline import Pipeline
from hermes_desktop.engine.calls.request import SUBSCRIBE, Request
from hermes_desktop.engine.calls.subscriptions import bring_in_step
from hermes_desktop.engine.servers.callers import Agent, Caller
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.rpc.peer import RequestId, RpcError
from hermes_desktop.service.gateway.listings import LISTS, Listings
from hermes_desktop.service.gateway.revisions import RESERVED, own_meta, with_own_meta


class Notifications:
    def __init__(
        self,
        agent: Agent,
        listings: Listings,
        pipeline: Pipeline,
        changes: Changes,
        send: Callable[[str, Json], None],
    ) -> None:
        self._agent = agent
        self._listings = listings
        self._pipeline = pipeline
        self._changes = changes
        self._send = send
        self._shown: dict[str, object] = {}
        self._listens: dict[RequestId, Json] = {}
        self._subscribed: set[str] = set()
        self._due: asyncio.Handle | None = None
        self.unprompted = False
        """A handshake-era client is told everything; a stateless one only what it listens for."""
        changes.listeners.append(self._changed)

    def close(self) -> None:
        self._changes.listeners.remove(self._changed)
        if self._due:
            self._due.cancel()

    def showing(self, kind: str, *, unless_shown: bool = False) -> None:
        """The client is being sent this list now, so it will want to know of changes."""
        if not (unless_shown and kind in self._shown):
            self._shown[kind] = self._current(kind)

    def resume(self) -> None:
        """The service has been replaced, and the client's lists may be out of date."""
        self._shown = dict.fromkeys(LIST_KINDS)
        self._changed(PANEL, Aspect.TOOLS)

    async def listen(self, request_id: RequestId, wanted: Json, task_ids: list[str]) -> None:
        honoured = {
            f"{kind}ListChanged": True for kind in LIST_KINDS if wanted.get(f"{kind}ListChanged")
        }
        uris = [uri for uri in wanted.get("resourceSubscriptions") or () if isinstance(uri, str)]
        filters: Json = honoured | ({"resourceSubscriptions": uris} if uris else {})
        if task_ids:
            filters["taskIds"] = task_ids
        self._listens[request_id] = filters
        try:
            for uri in list(uris):
                with contextlib.suppress(RpcError, PanelError):
                    await self._subscribe(uri)
                if all(uri != taken for _, taken in self._agent.subscriptions):
                    uris.remove(uri)  # The client is told that it will not hear of this one.
            with contextlib.suppress(RpcError, PanelError):
                await self._drop_unwanted()
            self._stream(
                request_id, "notifications/subscriptions/acknowledged", {"notifications": filters}
            )
            for kind in LIST_KINDS:
                self.showing(kind, unless_shown=True)
            self._changed(PANEL, Aspect.TOOLS)
            await asyncio.Event().wait()
        finally:
            del self._listens[request_id]

    async def subscribe(self, uri: str, on: bool) -> None:
        (self._subscribed.add if on else self._subscribed.discard)(uri)
        await (self._subscribe(uri) if on else self._drop_unwanted())

    def forward(self, method: str, params: Json) -> None:
        """Pass on a notification that belongs to no call."""
        params = with_own_meta(params)
        if self.unprompted:
            self._send(method, params)
        for request_id, filters in self._listens.items():
            kind = method.split("/")[1]
            if method.endswith("/list_changed"):
                wanted = filters.get(f"{kind}ListChanged")
            else:
                uris = tuple(filters.get("resourceSubscriptions", ()))
                wanted = kind == "resources" and str(params.get("uri")).startswith(uris)
            if wanted:
                self._stream(request_id, method, params)

    def task_changed(self, task: Json, stateless: bool) -> None:
        if not stateless:
            self._send("notifications/tasks/status", task)
        for request_id, filters in self._listens.items():
            if task["taskId"] in filters.get("taskIds", ()):
                self._stream(request_id, "notifications/tasks", task)

    def _stream(self, request_id: RequestId, method: str, params: Json) -> None:
        meta = own_meta(params) | {f"{RESERVED}subscriptionId": request_id}
        self._send(method, {**params, "_meta": meta})

    async def _subscribe(self, uri: str) -> None:
        server = self._listings.resource_owner(uri)
        caller = Caller(self._agent.name, self._agent)
        await self._pipeline.run(Request(caller, server, SUBSCRIBE, {"uri": uri}))

    async def _drop_unwanted(self) -> None:
        listened = (each.get("resourceSubscriptions", ()) for each in self._listens.values())
        wanted = self._subscribed.union(*listened)
        servers = {server.name: server for server in self._listings.servers}
        for name, uri in [each for each in self._agent.subscriptions if each[1] not in wanted]:
            self._agent.subscriptions.discard((name, uri))
            if name in servers:
                await bring_in_step(servers[name].connections.used_by(self._agent))

    def _current(self, kind: str) -> object:
        if kind == "tools":
            return self._listings.tools()
        return [self._listings.known_items(method) for method in LISTS if method.startswith(kind)]

    def _changed(self, server: str, aspect: Aspect) -> None:
        concerns_us = self._agent.server in (None, server) or server == PANEL
        if Aspect.TOOLS in aspect and concerns_us and self._due is None:
            self._due = asyncio.get_running_loop().call_soon(self._announce)

    def _announce(self) -> None:
        self._due = None
        if not self.unprompted and not self._listens:
            return
        for kind, shown in list(self._shown.items()):
            self.showing(kind)
            if self._shown[kind] != shown:
                self.forward(f"notifications/{kind}/list_changed", {})
