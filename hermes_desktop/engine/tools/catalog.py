"""What one caller sees: the servers' lists, less all that `access` denies."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.connection import Connection
from hermes_desktop.engine.servers.inventory import Inventory, uri_of
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Deny, ServerFacts, Verdict, access
from hermes_desktop.engine.tools.items import Item, Kind
from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import Config
from hermes_desktop.model.views import State


class JudgedTool(NamedTuple):
    definition: Json
    helper: bool
    verdict: Verdict


class Catalog:
    def __init__(
        self, caller: Caller, config: Callable[[], Config], through: Connection | None = None
    ) -> None:
        """`through` is for a request, which has its connection already."""
        self._caller = caller
        self._config = config
        self._through = through
        self._judged: WeakKeyDictionary[Server, tuple[object, list[JudgedTool]]] = (
            WeakKeyDictionary()
        )

    def connection(self, server: Server) -> Connection:
        """An agent sees its own connection, and the panel that of the agents."""
        agent = self._caller.agent
        return self._through or (server.connections.used_by(agent) if agent else server.main)

    def inventory(self, server: Server) -> Inventory | None:
        return server.inventory(self.connection(server))

    def verdict(self, server: Server, item: Item) -> Verdict:
        return access(self._caller, self._facts(server), item, self._config())

    def allows(self, server: Server, item: Item) -> bool:
        return not isinstance(self.verdict(server, item), Deny)

    def judged_tools(self, server: Server) -> list[JudgedTool]:
        """The server's own tools and then its helpers, usable or not."""
        facts, config = self._facts(server), self._config()
        if (inventory := facts.inventory) is None:
            return []
        # All that `access` is given. Judging thousands of tools again would hold up calls.
        basis = (self._caller.agent_name, facts._replace(grants=dict(facts.grants)), config)
        known, judged = self._judged.get(server, (None, []))
        if known != basis:
            judged = [
                JudgedTool(
                    tool, helper, access(self._caller, facts, items.tool(name, inventory), config)
                )
                for helper, tools in ((False, inventory.tools), (True, inventory.helpers))
                for name, tool in tools.items()
            ]
        self._judged[server] = (basis, judged)
        return judged

    def tools(self, server: Server) -> list[Json]:
        judged = self.judged_tools(server)
        return [each.definition for each in judged if not isinstance(each.verdict, Deny)]

    def resources(self, server: Server) -> list[Json]:
        return self._allowed(server, "resources", lambda each: items.resource(uri_of(each)))

    def resource_templates(self, server: Server) -> list[Json]:
        return self._allowed(
            server, "resource_templates", lambda each: items.resource(uri_of(each))
        )

    def prompts(self, server: Server) -> list[Json]:
        return self._allowed(server, "prompts", lambda each: items.prompt(each["name"]))

    def instructions(self, server: Server) -> str:
        inventory = self.inventory(server)
        allowed = self.allows(server, Item(Kind.INSTRUCTIONS))
        return inventory.listing.instructions if inventory and allowed else ""

    def _allowed(self, server: Server, field: str, item: Callable[[Json], Item]) -> list[Json]:
        inventory = self.inventory(server)
        return self.allowed_of(server, getattr(inventory.listing, field) if inventory else (), item)

    def allowed_of(
        self, server: Server, listed: Iterable[Json], item: Callable[[Json], Item]
    ) -> list[Json]:
        facts, config = self._facts(server), self._config()
        return [
            each
            for each in listed
            if not isinstance(access(self._caller, facts, item(each), config), Deny)
        ]

    def _facts(self, server: Server) -> ServerFacts:
        return facts_of(server, self.connection(server))


def facts_of(server: Server, connection: Connection) -> ServerFacts:
    barrier = server.barrier
    live = connection.state is State.CONNECTED
    return ServerFacts(
        server.name, barrier and barrier[1], server.inventory(connection), live, server.grants
    )
