"""One agent's catalog in the shape of MCP: a single server under its own names, or all as one."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable

from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.inventory import Inventory, uri_of
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Reason
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.engine.tools.names import Names
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model import extensions
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.rpc.peer import INVALID_PARAMS, RpcError
from hermes_desktop.service.gateway.revisions import STATELESS_REVISIONS, TASKS_REVISION

LISTS: dict[str, tuple[str, Callable[[Catalog, Server], list[Json]]]] = {
    "prompts/list": ("prompts", Catalog.prompts),
    "resources/list": ("resources", Catalog.resources),
    "resources/templates/list": ("resourceTemplates", Catalog.resource_templates),
}
"""By method: the result's key, and where its items come from."""
_PROMPT_SEPARATOR = "__"


class Listings:
    def __init__(
        self,
        agent: Agent,
        catalog: Catalog,
        fleet: Fleet,
        names: Names,
        patience: float,
        *,
        plain_names: bool = False,
    ) -> None:
        self._agent = agent
        self._catalog = catalog
        self._fleet = fleet
        self._names = names.unprefixed() if plain_names else names
        self._merged = agent.server is None
        self._patient_until = asyncio.get_running_loop().time() + patience
        self._brief_patience = patience / 4

    @property
    def servers(self) -> list[Server]:
        return self._fleet.reached_by(self._agent)

    async def first_listing(self, *, live: bool = False) -> None:
        """Wait a little for servers of which nothing is stored, or with `live`, for all."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(self._patient_until):
                for server in self.servers:
                    # The agent moves to another connection when its roots become known.
                    connection = None
                    while connection is not self._catalog.connection(server):
                        connection = self._catalog.connection(server)
                        if live or connection.inventory is None:
                            await connection.supervisor.settled()

    async def own_listing(self) -> None:
        """A quick process with the agent's extensions is waited for. Another list stands in."""
        until = min(self._patient_until, asyncio.get_running_loop().time() + self._brief_patience)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                for connection in map(self._catalog.connection, self.servers):
                    if connection.borrows_listing:
                        await connection.supervisor.settled()

    def declared_by(self, server: Server) -> Json | None:
        """The server's own capabilities, if they are known."""
        inventory = self._catalog.inventory(server)
        return inventory.listing.capabilities if inventory else None

    def capabilities(self, revision: str) -> Json:
        """A client is told only once, so what may come later is declared now."""
        only = None if self._merged else next(iter(self.servers), None)
        known = self.declared_by(only) if only else None
        subscribes = known is None or known.get("resources", {}).get("subscribe")
        optional = {
            "resources": {"listChanged": True, "subscribe": bool(subscribes)},
            "prompts": {"listChanged": True},
            "completions": {},
        }
        for kind in ("resources", "prompts"):
            reasons = self._catalog.verdict(only, items.live_list(kind)).reasons if only else ()
            if Reason.SWITCHED_OFF in reasons or Reason.NOT_WHITELISTED in reasons:
                del optional[kind]
        possible = {kind: each for kind, each in optional.items() if known is None or kind in known}
        return {"tools": {"listChanged": True}, "logging": {}} | possible | self._added(revision)

    def may_run_tasks(self) -> bool:
        """In the way of either revision. A server that is not known yet may."""
        known = [self.declared_by(server) for server in self.servers]
        return self._merged or any(
            each is None or extensions.takes_task_calls(each) or _decides_on_tasks(each)
            for each in known
        )

    def _added(self, revision: str) -> Json:
        """The servers' extensions, with tasks in the form of the agent's revision."""
        offered: Json = {}
        for server in self.servers:
            offered |= extensions.extensions_of(self.declared_by(server))
        if revision not in STATELESS_REVISIONS:
            offered.pop(extensions.TASKS, None)
        elif self.may_run_tasks():
            offered.setdefault(extensions.TASKS, {})
        experimental: Json = {}
        for server in self.servers:
            experimental |= extensions.experimental_of(self._remarks(server))
        added = extensions.declaration(offered, experimental)
        if revision == TASKS_REVISION and self.may_run_tasks():
            added["tasks"] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
        return added

    def remark(self, key: str) -> Json:
        """One of `Listing.remarks`, for a relay of one server."""
        only = None if self._merged else next(iter(self.servers), None)
        return dict(self._remarks(only).get(key, {})) if only else {}

    def _remarks(self, server: Server) -> Json:
        inventory = self._catalog.inventory(server)
        allowed = self._catalog.allows(server, items.Item(items.Kind.INSTRUCTIONS))
        return inventory.listing.remarks if inventory and allowed else {}

    def instructions(self) -> str:
        return "\n\n".join(
            f"# {server.name}\n\n{text}" if self._merged else text
            for server in self.servers
            if (text := self._catalog.instructions(server))
        )

    def tools(self) -> list[Json]:
        return [
            {**tool, "name": self._names.name(server.name, tool["name"])} if self._merged else tool
            for server in self.servers
            for tool in self._tools_of(server)
        ]

    def _tools_of(self, server: Server) -> list[Json]:
        """An agent of 2025-11-25 asks for a task only where the tool says that it may."""
        tools = self._catalog.tools(server)
        if not _decides_on_tasks(self.declared_by(server)):
            return tools
        return [{"execution": {"taskSupport": "optional"}} | tool for tool in tools]

    def known_items(self, method: str) -> list[Json]:
        listed = [(server, LISTS[method][1](self._catalog, server)) for server in self.servers]
        if method == "prompts/list":
            return [self._named(server, item) for server, found in listed for item in found]
        # One that several servers have cannot be read, since nobody knows which is meant.
        owners = Counter(key for _, found in listed for key in set(map(_address, found)))
        return [item for _, found in listed for item in found if owners[_address(item)] == 1]

    def live_source(self, method: str) -> Server | None:
        """Who to ask for this list now, since many servers change theirs without saying so."""
        capability = method.partition("/")[0]
        for server in () if self._merged else self.servers:
            has_it = capability in (self.declared_by(server) or ())
            if has_it and self._catalog.allows(server, items.live_list(capability)):
                return server
        return None

    def allowed_of(self, server: Server, method: str, page: Json) -> Json:
        """A page of a live list, less what the agent may not use."""
        key = LISTS[method][0]

        def item(each: Json) -> items.Item:
            return items.prompt(each["name"]) if key == "prompts" else items.resource(uri_of(each))

        return {**page, key: self._catalog.allowed_of(server, page[key], item)}

    def tool_owner(self, name: str) -> tuple[Server, str]:
        if self._agent.server is not None:
            return self._fleet.server(self._agent.server), name
        if found := self._names.resolve(name):
            return self._fleet.server(found[0]), found[1]
        if len(owners := self._pages_calling(name)) == 1:
            return owners[0], name
        advice = "Its server may be switched off. List the tools again."
        raise Refused(say("There is no tool {tool}", advice, code=Code.UNKNOWN, tool=name))

    def _pages_calling(self, name: str) -> list[Server]:
        """A server's page knows its tools by their own names, and its host passes those on."""
        is_host = extensions.APPS in extensions.extensions_of(self._agent.declared)
        return [
            server
            for server in (self.servers if is_host else ())
            if (inventory := self._catalog.inventory(server))
            if name in inventory.tools and extensions.is_visible_to("app", inventory.tools[name])
            if any(map(extensions.page_of, inventory.listing.tools))
        ]

    def prompt_owner(self, name: str) -> tuple[Server, str]:
        if self._agent.server is not None:
            return self._fleet.server(self._agent.server), name
        owners = [
            (server, prompt["name"])
            for server in self.servers
            if (inventory := self._catalog.inventory(server))
            for prompt in inventory.listing.prompts
            if self._named(server, prompt)["name"] == name
        ]
        if not owners:
            raise RpcError(INVALID_PARAMS, f"There is no prompt {name}.")
        return max(owners, key=lambda each: self._catalog.allows(each[0], items.prompt(each[1])))

    def resource_owner(self, uri: str) -> Server:
        """A server that may be used comes first. Another is named only to give its refusal."""
        if self._agent.server is not None:
            return self._fleet.server(self._agent.server)
        ranks = {
            server: (self._catalog.allows(server, items.resource(uri)), closeness)
            for server in self.servers
            if (inventory := self._catalog.inventory(server))
            if (closeness := _closeness(inventory, uri)) is not None
        }
        if not ranks:
            raise RpcError(INVALID_PARAMS, f"There is no resource {uri}.")
        best = max(ranks.values())
        owners = [server for server, rank in ranks.items() if rank == best]
        if len(owners) > 1 and best[0]:
            advice = "Connect to one of them on its own."
            raise PanelError(say("Several servers have the resource {uri}", advice, uri=uri))
        return owners[0]

    def _named(self, server: Server, prompt: Json) -> Json:
        name = f"{server.name}{_PROMPT_SEPARATOR}{prompt['name']}"
        return {**prompt, "name": name} if self._merged else prompt


def _decides_on_tasks(capabilities: Json | None) -> bool:
    """With the extension, a server may answer any call with a task."""
    return extensions.TASKS in extensions.extensions_of(capabilities)


def _closeness(inventory: Inventory, uri: str) -> float | None:
    """A tool's page need not be in any list."""
    if uri.startswith("ui://") and uri in map(extensions.page_of, inventory.listing.tools):
        return float("inf")
    return match.closeness if (match := inventory.match_resource(uri)) else None


def _address(resource: Json) -> str:
    """What tells its owner: a whole URI, or the fixed start of a template."""
    return uri_of(resource).partition("{")[0] if "uriTemplate" in resource else uri_of(resource)
