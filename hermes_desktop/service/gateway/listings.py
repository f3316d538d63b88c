"""What one agent is offered: a single server under its own names, or all servers as one."""

import asyncio
import contextlib

from hermes_desktop.engine.calls.pipeline import Call, Refused
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.health.views import offered_tools
from hermes_desktop.engine.servers.callers import Agent, Caller
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.scanning import INSTRUCTIONS, Inventory
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.rpc.peer import INVALID_PARAMS, RpcError

LISTS = {
    "prompts/list": ("prompts", "prompts", "prompts"),
    "resources/list": ("resources", "resources", "resources"),
    "resources/templates/list": ("resources", "resource_templates", "resourceTemplates"),
}
"""By method: the capability, the catalogue's field and the result's key."""
_PROMPT_SEPARATOR = "__"


class Offer:
    def __init__(self, engine: Engine, agent: Agent) -> None:
        self._engine = engine
        self._agent = agent
        self._merged = agent.server is None
        loop = asyncio.get_running_loop()
        self._patient_until = loop.time() + engine.context.timing.first_listing

    def inventories(self) -> list[tuple[Server, Inventory]]:
        servers = self._engine.servers_of(self._agent)
        offers = ((server, server.offer(server.line_for(self._agent))) for server in servers)
        return [(server, inventory) for server, inventory in offers if inventory]

    async def first_listing(self, *, live: bool = False) -> None:
        """Wait a little for servers of which nothing is stored, or with `live`, for all."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(self._patient_until):
                for server in self._engine.servers_of(self._agent):
                    # The agent moves to another line when its variables or roots become known.
                    line = None
                    while line is not server.line_for(self._agent):
                        line = server.line_for(self._agent)
                        if live or line.inventory is None:
                            await line.supervisor.settled()

    def capabilities(self) -> Json:
        known = [inventory.catalogue.capabilities for _, inventory in self.inventories()]
        servers = self._engine.servers_of(self._agent)

        def has(kind: str) -> bool:
            # A client is told only once, so what may come later is declared now.
            possible = self._merged or not known or kind in known[0]
            return possible and (self._merged or all(getattr(s.entry, kind, True) for s in servers))

        subscribes = self._merged or not known or known[0].get("resources", {}).get("subscribe")
        optional = {
            "resources": {"listChanged": True, "subscribe": bool(subscribes)},
            "prompts": {"listChanged": True},
            "completions": {},
        }
        always = {"tools": {"listChanged": True}, "logging": {}}
        return always | {kind: value for kind, value in optional.items() if has(kind)}

    def instructions(self) -> str:
        return "\n\n".join(
            f"# {server.name}\n\n{text}" if self._merged else text
            for server, inventory in self.inventories()
            if (text := inventory.catalogue.instructions)
            if not (server.entry.hold and inventory.flagged(INSTRUCTIONS))
        )

    def tools(self) -> list[Json]:
        names = self._engine.context.names
        return [
            {**tool, "name": names.name(server.name, tool["name"])} if self._merged else tool
            for server, inventory in self.inventories()
            for tool in offered_tools(server, inventory)
        ]

    def known_items(self, method: str) -> list[Json]:
        capability, field, _ = LISTS[method]
        return [
            self._named(server, item) if capability == "prompts" else item
            for server, inventory in self.inventories()
            if getattr(server.entry, capability)
            for item in self._unheld(
                server, inventory, capability, getattr(inventory.catalogue, field)
            )
        ]

    async def items(self, method: str, params: Json, caller: Caller) -> Json:
        capability, _, key = LISTS[method]
        await self.first_listing(live=True)
        offered = self.inventories()
        if self._merged or not offered or offered[0][0].entry.hold:
            return {key: self.known_items(method)}
        server, inventory = offered[0]
        if capability not in inventory.catalogue.capabilities or not getattr(
            server.entry, capability
        ):
            return {key: []}
        # Asked live, since many servers change these lists without saying so.
        cursor = {"cursor": params["cursor"]} if params.get("cursor") else {}
        return await Call(server, caller).aside(method, cursor)

    def server(self) -> Server:
        """The one server, for an agent that has just one."""
        assert self._agent.server is not None
        return self._engine.server(self._agent.server)

    def tool_owner(self, name: str) -> tuple[Server, str]:
        if not self._merged:
            return self.server(), name
        if found := self._engine.context.names.resolve(name):
            return self._engine.server(found[0]), found[1]
        advice = "Its server may be switched off. List the tools again."
        raise Refused(say("There is no tool {tool}", advice, code=Code.UNKNOWN, tool=name))

    def prompt_owner(self, name: str) -> tuple[Server, str]:
        if not self._merged:
            return self.server(), name
        for server, inventory in self.inventories():
            for prompt in inventory.catalogue.prompts:
                if self._named(server, prompt)["name"] == name:
                    return server, prompt["name"]
        raise RpcError(INVALID_PARAMS, f"There is no prompt {name}.")

    def resource_owner(self, uri: str) -> Server:
        if not self._merged:
            return self.server()
        offered = [(server, each.catalogue) for server, each in self.inventories()]
        owners = [
            server for server, each in offered if any(r["uri"] == uri for r in each.resources)
        ]
        owners = owners or [
            server
            for server, each in offered
            if any(
                uri.startswith(t["uriTemplate"].partition("{")[0]) for t in each.resource_templates
            )
        ]
        if len(owners) > 1:
            advice = "Connect to one of them on its own."
            raise PanelError(say("Several servers have the resource {uri}", advice, uri=uri))
        if not owners:
            raise RpcError(INVALID_PARAMS, f"There is no resource {uri}.")
        return owners[0]

    def _named(self, server: Server, prompt: Json) -> Json:
        name = f"{server.name}{_PROMPT_SEPARATOR}{prompt['name']}"
        return {**prompt, "name": name} if self._merged else prompt

    @staticmethod
    def _unheld(
        server: Server, inventory: Inventory, kind: str, items: tuple[Json, ...]
    ) -> list[Json]:
        subject = kind.removesuffix("s")
        return [
            item
            for item in items
            if not (server.entry.hold and inventory.flagged(f"{subject}:{item.get('name')}"))
        ]
