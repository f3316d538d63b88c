"""A server and its tools as front ends see them."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace

from hermes_desktop.engine.auth.logins import Logins
from hermes_desktop.engine.health.entry_secrets import EntrySecrets, Found
from hermes_desktop.engine.health.hermes_fault import hermes_fault
from hermes_desktop.engine.health.routing_offers import RoutingOffers
from hermes_desktop.engine.servers.callers import Agent, Caller
from hermes_desktop.engine.servers.connection import GIVES_WAY, Connection
from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Deny, Reason, Verdict
from hermes_desktop.engine.tools.catalog import Catalog, JudgedTool
from hermes_desktop.engine.tools.effects import effect_of
from hermes_desktop.engine.tools.names import Names, hermes_name
from hermes_desktop.engine.tools.refusals import unknown_tool
from hermes_desktop.guard.locks import Locks
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.settings import AgentRules, Config, Policy, ScreenMode
from hermes_desktop.model.size import in_slices
from hermes_desktop.model.views import (
    AgentView,
    ListingView,
    LoginView,
    SecretPlace,
    ServerView,
    State,
    ToolDetail,
    ToolView,
)
from hermes_desktop.vault.redaction import Redactor

_THE_USERS_OWN = (Reason.SWITCHED_OFF, Reason.HELD, Reason.ASKS_FIRST, Reason.GRANTED)
"""These have a control of their own on the tool. Any other reason bars it from elsewhere."""


class Views:
    def __init__(
        self,
        config: Callable[[], Config],
        names: Names,
        logins: Logins,
        offers: RoutingOffers,
        locks: Locks,
        secrets: EntrySecrets,
        redact: Redactor,
    ) -> None:
        self._config = config
        self._names = names
        self._logins = logins
        self._offers = offers
        self._locks = locks
        self._redact = redact
        self._secrets = secrets
        self.catalog = Catalog(Caller("panel"), config)

    def server(self, server: Server) -> ServerView:
        entry, connection, inventory = server.entry, server.main, server.inventory()
        own = self._own_tools(server)
        launch = entry.launch
        target = launch.url or shlex.join(filter(None, (launch.command, *launch.args)))
        state, problem = self._state_for_agent(server)
        login = self._logins.view(entry)
        return ServerView(
            name=server.name,
            enabled=entry.enabled,
            routed=server.routed,
            transport=launch.transport,
            state=state,
            problem=problem,
            target=self._redact(target),
            executable=connection.executable,
            protocol=inventory.listing.protocol if inventory else "",
            connected_at=connection.supervisor.connected_at,
            retry_at=connection.supervisor.retry_at,
            tool_count=sum(is_enabled(each.verdict) for each in own),
            tool_total=len(own),
            token_cost=_cost(own, inventory),
            capabilities=tuple(inventory.listing.capabilities) if inventory else (),
            breaker=server.breaker.view(),
            agents=by_name(server.agents),
            recent_call_ms=tuple(server.recent_call_ms),
            login=login,
            malware=server.malware,
            sampling=server.sampler.view,
            share=entry.share,
            monitor=entry.monitor,
            hold=entry.hold,
            hold_flagged=entry.hold_flagged,
            secrets=_secret_place(server, self._secrets.of(server), login),
            read_only=entry.read_only,
            offer_routing=self._offers.stands(server),
            roots_overridden=tuple(
                dict.fromkeys(each.name for each in server.agents if entry.roots and each.roots)
            ),
            unenforced=not server.routed and self._is_guarded(server),
            hint=GIVES_WAY if connection.gives_way and connection.is_second_copy else server.hint,
            sandbox=entry.sandbox,
            confined=bool(entry.sandbox) and not (problem and problem.code is Code.SANDBOX),
            lock=self._locks.view(entry),
        )

    def token_cost(self, server: Server) -> int:
        return _cost(self._own_tools(server), server.inventory())

    def _own_tools(self, server: Server) -> list[JudgedTool]:
        return [each for each in self.catalog.judged_tools(server) if not each.helper]

    async def tools(self, server: Server) -> list[ToolView]:
        shown: dict[str, tuple[Inventory, JudgedTool]] = {}
        for connection, inventory in server.in_use():
            for each in self._through(server, connection).judged_tools(server):
                name = each.definition["name"]
                if name not in shown or (inventory.waits(name) and not shown[name][0].waits(name)):
                    shown[name] = inventory, each
        return await in_slices(self.judged_tool(server, *each) for each in shown.values())

    def _through(self, server: Server, connection: Connection) -> Catalog:
        main = connection is server.main
        return self.catalog if main else Catalog(Caller("panel"), self._config, connection)

    def tool(self, server: Server, name: str) -> ToolDetail:
        return self._detail(server, name, self._through(server, server.showing(name)))

    def tried_tools(self, server: Server) -> tuple[ToolDetail, ...]:
        """Of a test connection, judged as if its entry were the saved one."""
        saved, inventory = self._config(), server.inventory()
        config = replace(saved, servers={**saved.servers, server.name: server.entry})
        catalog = Catalog(Caller("panel"), lambda: config)
        names = inventory.tools if inventory else ()
        return tuple(self._detail(server, name, catalog) for name in names)

    def _detail(self, server: Server, name: str, catalog: Catalog) -> ToolDetail:
        inventory = catalog.inventory(server)
        if inventory is None or not (name in inventory.tools or name in inventory.helpers):
            known = (*inventory.helpers, *inventory.tools) if inventory else ()
            raise PanelError(unknown_tool(server.name, name, known))
        definition = inventory.tools.get(name) or inventory.helpers[name]
        verdict = catalog.verdict(server, items.tool(name, inventory))
        judged = JudgedTool(definition, name in inventory.helpers, verdict)
        findings = inventory.open_findings.get(f"tool:{name}", ())
        view = self.judged_tool(server, inventory, judged)
        return ToolDetail(view, definition, findings, inventory.changes.get(name))

    def listing(self, server: Server) -> ListingView:
        catalog = self.catalog
        resources, templates, prompts = (
            tuple(self._redact.deep(listed(server), known_only=True))
            for listed in (catalog.resources, catalog.resource_templates, catalog.prompts)
        )
        return ListingView(resources, templates, prompts, catalog.instructions(server))

    def judged_tool(self, server: Server, inventory: Inventory, judged: JudgedTool) -> ToolView:
        tool, reasons = judged.definition, judged.verdict.reasons
        name, hints = tool["name"], tool.get("annotations") or {}
        change, effect = inventory.changes.get(name), effect_of(name, server.entry, inventory)
        subject = f"tool:{name}"
        return ToolView(
            server=server.name,
            name=name,
            registered_name=self._names.name(server.name, name),
            hermes_name=hermes_name(server.name, name),
            description=tool.get("description", ""),
            enabled=is_enabled(judged.verdict),
            switched_on=Reason.SWITCHED_OFF not in reasons,
            barred=any(reason not in _THE_USERS_OWN for reason in reasons),
            held=Reason.HELD in reasons,
            ask=Reason.ASKS_FIRST in reasons or Reason.GRANTED in reasons,
            helper=judged.helper,
            read_only=not effect.writes,
            effect=effect,
            destructive=hints.get("destructiveHint") is True and effect.writes,
            flagged=inventory.flagged(subject),
            accepted=len(inventory.findings.get(subject, ()))
            > len(inventory.open_findings.get(subject, ())),
            change=change.kind if change else None,
            tokens=inventory.tokens[name],
            refusal=judged.verdict.why.cleaned(self._redact)
            if isinstance(judged.verdict, Deny)
            else None,
        )

    def _state_for_agent(self, server: Server) -> tuple[State, Message | None]:
        """That the panel's own connection works must not show as green if Hermes' cannot."""
        config = self._config()
        looks_well = server.state in (State.CONNECTED, State.IDLE)
        # A direct server with secrets of ours is one that somebody forgot to route, or unrouted.
        meant_for_hermes = config.hermes.in_sight or (server.secret_keys and not server.agents)
        if looks_well and meant_for_hermes and (fault := hermes_fault(server, config)):
            return State.FAILED, fault.cleaned(self._redact)
        return server.state, server.problem

    def _is_guarded(self, server: Server) -> bool:
        entry, policy = server.entry, self._config().policy
        for_all = policy != Policy(tool_whitelist=policy.tool_whitelist)
        own = (
            entry.hold
            or entry.hold_flagged
            or entry.ask
            or entry.read_only
            or entry.sandbox
            or entry.lock
            or server.name in policy.tool_whitelist
        )
        for_all = for_all or self._config().preferences.screen_results is ScreenMode.GUARD
        return bool(own or for_all or _narrows(self._config().rules_of(HERMES_AGENT), server.name))


def by_name(relays: Iterable[Agent]) -> tuple[AgentView, ...]:
    since: dict[str, float] = {}
    for relay in relays:
        since[relay.name] = min(relay.since, since.get(relay.name, relay.since))
    return tuple(AgentView(*each) for each in since.items())


def _cost(tools: Iterable[JudgedTool], inventory: Inventory | None) -> int:
    enabled = (each.definition["name"] for each in tools if is_enabled(each.verdict))
    return sum(inventory.tokens[name] for name in enabled) if inventory else 0


def _secret_place(server: Server, found: Found, login: LoginView | None) -> SecretPlace | None:
    if found.plain:
        return SecretPlace.CONFIG
    if found.in_variables:
        return SecretPlace.VARIABLE
    return SecretPlace.VAULT if server.secret_keys or (login and login.signed_in) else None


def _narrows(rules: AgentRules | None, server: str) -> bool:
    if rules is None:
        return False
    for_all = rules.problem or rules.read_only or rules.ask
    return bool(for_all or server in rules.tools or not rules.servers.covers(server))


def is_enabled(verdict: Verdict) -> bool:
    """Usable, or only waiting for approval, which the command line reports apart as `held`."""
    waits = (Reason.HELD, Reason.ASKS_FIRST)
    return not isinstance(verdict, Deny) or all(reason in waits for reason in verdict.reasons)
