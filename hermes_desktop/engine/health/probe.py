"""A fresh test connection, apart from the live one."""

import asyncio
import time
from dataclasses import replace

from hermes_desktop.engine.calls.pipeline import Call, server_error
from hermes_desktop.engine.context import Context
from hermes_desktop.engine.health.views import tool_detail
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.inspector import Records
from hermes_desktop.engine.tools.scanning import Inventory, reviewed, scan
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json, Message, PanelError
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import ProbeResult, State
from hermes_desktop.rpc.peer import RpcError


class _Unrecorded(Records):
    """Scans what it is shown, and pins and stores nothing."""

    async def take_stock(self, catalogue: Listing, previous: Inventory | None) -> Inventory:
        return await asyncio.to_thread(self._glance, self._redacted(catalogue))

    def _glance(self, catalogue: Listing) -> Inventory:
        findings = scan(catalogue, None, self._context.redact)
        return reviewed(self._name, catalogue, findings, self._context.pins)


class _Stranger(Server):
    """A server that the registry and the timeline do not hear of."""

    def offer_changed(self) -> None:
        pass

    def _happened(self, kind: str, value: str, cause: Message | None) -> None:
        pass


async def probe(
    context: Context, entry: ServerEntry, tool: str | None, arguments: Json
) -> ProbeResult:
    server = _Stranger(context, replace(entry, enabled=True), _Unrecorded(context, entry.name))
    started = time.monotonic()
    try:
        if not server.barrier:
            with server.main.in_use():
                await server.main.supervisor.settled()
                seconds = time.monotonic() - started
                if server.state is State.CONNECTED and (inventory := server.main.inventory):
                    problem, result = await _call(server, tool, arguments) if tool else (None, None)
                    tools = tuple(tool_detail(server, name, inventory) for name in inventory.tools)
                    protocol = inventory.catalogue.protocol
                    return ProbeResult(
                        problem, seconds, protocol, server.main.executable, tools, result
                    )
        return ProbeResult(server.problem, time.monotonic() - started, "", server.main.executable)
    finally:
        await asyncio.shield(context.tasks.spawn(server.close(), "close test connection"))


async def _call(server: Server, tool: str, arguments: Json) -> tuple[Message | None, Json | None]:
    try:
        return None, await Call(server, Caller("test")).tool(tool, arguments)
    except PanelError as error:
        return error.message, None
    except RpcError as error:
        return server_error(error), None
