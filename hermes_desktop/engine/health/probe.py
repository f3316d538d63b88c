"""A fresh test connection, apart from the live one."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from hermes_desktop.engine.calls.pipeline import Pipeline
from hermes_desktop.engine.calls.recording import failure_of
from hermes_desktop.engine.calls.request import tool_call
from hermes_desktop.engine.health.views import Views
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.messages import Json, Message, PanelError
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import ProbeResult, State
from hermes_desktop.rpc.peer import RpcError


class Prober:
    def __init__(
        self,
        new_stranger: Callable[[ServerEntry], Server],
        pipeline: Pipeline,
        views: Views,
        closing: Tasks,
    ) -> None:
        """A stranger is a server that nobody hears of, and whose tools are not pinned."""
        self._new_stranger = new_stranger
        self._pipeline = pipeline
        self._views = views
        self._closing = closing

    async def probe(
        self, entry: ServerEntry, tool: str | None = None, arguments: Json | None = None
    ) -> ProbeResult:
        """A server that is off can be tried. Calling its tool is for the pipeline to allow."""
        server, started = self._new_stranger(replace(entry, enabled=True)), time.monotonic()
        try:
            if server.barrier:
                return ProbeResult(server.problem, 0)
            with server.main.in_use():
                await server.main.supervisor.settled()
                seconds, executable = time.monotonic() - started, server.main.executable
                if server.state is not State.CONNECTED or not (inventory := server.inventory()):
                    return ProbeResult(server.problem, seconds, "", executable)
                tools = self._views.tried_tools(server)
                problem, result = await self._call(server, tool, arguments or {})
                protocol = inventory.listing.protocol
                return ProbeResult(problem, seconds, protocol, executable, tools, result)
        finally:
            await asyncio.shield(self._closing.spawn(server.close(), "close test connection"))

    async def _call(
        self, server: Server, tool: str | None, arguments: Json
    ) -> tuple[Message | None, Json | None]:
        if not tool:
            return None, None
        try:
            request = tool_call(Caller("test"), server, tool, arguments)
            return None, await self._pipeline.run(request)
        except (PanelError, RpcError) as error:
            return failure_of(error), None
