"""A server as front ends see it."""

import shlex

from hermes_desktop.engine.calls.pipeline import unknown_tool
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.helpers import CAPABILITY_OF
from hermes_desktop.engine.tools.names import hermes_name
from hermes_desktop.engine.tools.scanning import Inventory
from hermes_desktop.guard.policy import whitelisted
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.settings import Policy
from hermes_desktop.model.views import AgentView, ListingView, ServerView, ToolDetail, ToolView


def server_view(server: Server) -> ServerView:
    entry, line, context = server.entry, server.main, server.context
    inventory = server.offer()
    enabled = [name for name in inventory.tools if entry.allows(name)] if inventory else []
    launch = entry.launch
    return ServerView(
        name=server.name,
        enabled=entry.enabled,
        routed=server.routed,
        transport=launch.transport,
        state=server.state,
        problem=server.problem,
        target=context.redact(
            launch.url or shlex.join(filter(None, (launch.command, *launch.args)))
        ),
        executable=line.executable,
        protocol=inventory.catalogue.protocol if inventory else "",
        connected_at=line.supervisor.connected_at,
        retry_at=line.supervisor.retry_at,
        tool_count=len(enabled),
        tool_total=len(inventory.tools) if inventory else 0,
        token_cost=sum(inventory.tokens[name] for name in enabled) if inventory else 0,
        capabilities=tuple(inventory.catalogue.capabilities) if inventory else (),
        breaker=server.breaker.view(),
        agents=tuple(AgentView(agent.id, agent.name, agent.since) for agent in server.agents),
        recent_call_ms=tuple(server.recent_call_ms),
        login=context.logins.view(entry),
        malware=server.malware,
        sampling=server.sampler.view,
        share=entry.share,
        monitor=entry.monitor,
        hold=entry.hold,
        unenforced=not server.routed and bool(entry.hold or entry.ask or _policy_applies(server)),
        hint=server.hint,
    )


def _policy_applies(server: Server) -> bool:
    policy = server.context.config.policy
    only_whitelists = policy == Policy(tool_whitelist=policy.tool_whitelist)
    return not only_whitelists or server.name in policy.tool_whitelist


def tool_views(server: Server) -> list[ToolView]:
    inventory = server.offer()
    names = [*inventory.tools, *inventory.helpers] if inventory else []
    return [tool_view(server, inventory, name) for name in names if inventory]


def tool_view(server: Server, inventory: Inventory, name: str) -> ToolView:
    entry = server.entry
    helper = name in inventory.helpers
    tool = inventory.helpers[name] if helper else inventory.tools[name]
    hints = tool.get("annotations") or {}
    change = inventory.changes.get(name)
    return ToolView(
        server=server.name,
        name=name,
        registered_name=server.context.names.name(server.name, name),
        hermes_name=hermes_name(server.name, name),
        description=tool.get("description", ""),
        enabled=getattr(entry, CAPABILITY_OF[name]) if helper else entry.allows(name),
        held=entry.hold and inventory.needs_approval(name),
        ask=name in entry.ask,
        helper=helper,
        read_only=hints.get("readOnlyHint") is True,
        destructive=hints.get("destructiveHint") is True and not hints.get("readOnlyHint"),
        flagged=inventory.flagged(f"tool:{name}"),
        change=change.kind if change else None,
        tokens=inventory.tokens[name],
    )


def tool_detail(server: Server, name: str, inventory: Inventory | None) -> ToolDetail:
    known = inventory.helpers | inventory.tools if inventory else {}
    if inventory is None or name not in known:
        raise PanelError(unknown_tool(server.name, name, list(known)))
    findings = inventory.open_findings.get(f"tool:{name}", ())
    view = tool_view(server, inventory, name)
    return ToolDetail(view, known[name], findings, inventory.changes.get(name))


def offered_tools(server: Server, inventory: Inventory | None) -> list[Json]:
    """The server's own tools that an agent may see."""
    if inventory is None:
        return []
    entry, policy = server.entry, server.context.config.policy
    return [
        tool
        for name, tool in inventory.tools.items()
        if entry.allows(name) and whitelisted(policy, server.name, name)
        if not (entry.hold and inventory.needs_approval(name))
    ]


def listings(server: Server) -> ListingView:
    if (inventory := server.offer()) is None:
        return ListingView()
    catalogue = inventory.catalogue
    resources, templates, prompts = (
        tuple(server.context.redact.deep(items, known_only=True))
        for items in (catalogue.resources, catalogue.resource_templates, catalogue.prompts)
    )
    return ListingView(resources, templates, prompts, catalogue.instructions)
