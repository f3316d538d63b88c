"""The one rule: may this caller use this item of this server?

Listings, calls, subscriptions, the window, the doctor and the Python API all ask `access`, so
what is listed, what is shown as usable and what can be called cannot differ. A new rule is one
function here and one line in `_RULES`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.engine.servers.server import switched_off
from hermes_desktop.engine.tools import refusals
from hermes_desktop.engine.tools.effects import effect_of
from hermes_desktop.engine.tools.items import Item, Kind
from hermes_desktop.guard.grants import Granted
from hermes_desktop.guard.policy import resource_arguments, url_refusal
from hermes_desktop.model.extensions import is_visible_to
from hermes_desktop.model.findings import ChangeKind
from hermes_desktop.model.messages import Message
from hermes_desktop.model.selection import Selection
from hermes_desktop.model.settings import AgentRules, Config, ServerEntry


class Reason(Enum):
    UNAVAILABLE = auto()
    """The server is switched off, invalid or blocked."""
    SWITCHED_OFF = auto()
    OFF_FOR_AGENT = auto()
    READ_ONLY = auto()
    HELD = auto()
    POLICY_UNREADABLE = auto()
    NOT_WHITELISTED = auto()
    HOST_BARRED = auto()
    OTHER_TOOLSET = auto()
    FOR_APPS = auto()
    """Its server offers it to its own pages, and not to a model."""
    UNKNOWN = auto()
    ASKS_FIRST = auto()
    GRANTED = auto()
    """It would ask, but the user has said yes for longer than one call."""


@dataclass(frozen=True)
class Allow:
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Ask:
    why: Message
    reasons: tuple[Reason, ...] = ()
    definition: str = ""
    """The digest of the tool, if a grant for it would settle this question."""
    others: tuple["Ask", ...] = field(default=(), compare=False)
    """Further questions about the same call, which a yes to this one answers too."""


@dataclass(frozen=True)
class Deny:
    why: Message
    reasons: tuple[Reason, ...] = ()
    """Every rule that objects. `why` words the first, for a model to read."""


Verdict = Allow | Ask | Deny
ALLOW = Allow()


class ServerFacts(NamedTuple):
    """One server as one caller finds it."""

    name: str
    barrier: Message | None = None
    """What keeps it from starting."""
    inventory: Inventory | None = None
    live: bool = False
    """False for a stored inventory, which may lack a tool that the server has by now."""
    grants: Granted = MappingProxyType({})


class _Case(NamedTuple):
    caller: Caller
    server: ServerFacts
    item: Item
    entry: ServerEntry
    settings: Config
    rules: AgentRules | None


def access(caller: Caller, server: ServerFacts, item: Item, settings: Config) -> Verdict:
    if (entry := settings.servers.get(server.name)) is None:
        return Deny(switched_off(server.name), (Reason.UNAVAILABLE,))
    case = _Case(caller, server, item, entry, settings, settings.rules_of(caller.agent_name))
    objections = {reason: why for reason, rule in _RULES if (why := rule(case))}
    if not objections:
        return ALLOW
    first, why = next(iter(objections.items()))
    return (
        _unless_granted(case, why) if first is Reason.ASKS_FIRST else Deny(why, tuple(objections))
    )


def server_refusal(agent: str, server: str, settings: Config) -> Message | None:
    """Why an agent gets nothing of a server, which then need not run for it."""
    if (rules := settings.rules_of(agent)) is None:
        return None
    if rules.problem:
        return refusals.rules_unreadable(agent, rules.problem)
    return None if rules.servers.covers(server) else refusals.off_for_agent(agent, server)


def _unless_granted(case: _Case, why: Message) -> Allow | Ask:
    tool, inventory = case.item.tool, case.server.inventory
    definition = inventory.digest(tool) if inventory else ""
    grant = case.server.grants.get((case.caller.grantee, tool))
    if grant and grant.definition == definition:
        return Allow((Reason.GRANTED,))
    return Ask(why, (Reason.ASKS_FIRST,), definition)


def _unavailable(case: _Case) -> Message | None:
    if not case.entry.enabled:
        return switched_off(case.server.name)
    return case.entry.problem or case.server.barrier


def _switched_off(case: _Case) -> Message | None:
    item = case.item
    if item.kind is Kind.TOOL:
        allowed = case.entry.allows(item.name)
        return None if allowed else refusals.tool_off(item.name, flagged=_is_flagged(case))
    if not item.capability or _may_be_a_tool(case):
        return None
    allowed = getattr(case.entry, item.capability)
    return None if allowed else refusals.capability_off(case.server.name, item.capability)


def _off_for_agent(case: _Case) -> Message | None:
    if case.rules is None:
        return None
    agent, server, item = case.caller.agent_name, case.server.name, case.item
    if refusal := server_refusal(agent, server, case.settings):
        return refusal
    if (tools := case.rules.tools.get(server)) is None:
        return None
    if item.kind is Kind.TOOL:
        return None if tools.allows(item.name) else refusals.off_for_agent(agent, item.name)
    if not item.capability or getattr(tools, item.capability) or _may_be_a_tool(case):
        return None
    return refusals.off_for_agent(agent, f"{server}: {item.capability}")


def _read_only(case: _Case) -> Message | None:
    for_agent = case.rules is not None and case.rules.read_only
    if not (case.entry.read_only or for_agent) or not _writes(case):
        return None
    if case.entry.read_only:
        return refusals.server_read_only(case.server.name, case.item.tool)
    return refusals.agent_read_only(case.caller.agent_name, case.item.tool)


def _writes(case: _Case) -> bool:
    """A tool that is not listed yet is judged again once the server is connected."""
    tool, inventory = case.item.tool, case.server.inventory
    if case.item.kind is not Kind.TOOL:
        return bool(tool) and case.entry.writes.covers(tool)
    if inventory is None or tool not in inventory.tools:
        return False
    return effect_of(tool, case.entry, inventory).writes


def _may_be_a_tool(case: _Case) -> bool:
    """Until the server has listed its tools, one of its own may have a helper's name."""
    return case.item.kind is Kind.HELPER and case.server.inventory is None


def _held(case: _Case) -> Message | None:
    item, inventory = case.item, case.server.inventory
    if not (case.entry.hold or case.entry.hold_flagged) or inventory is None:
        return None
    if item.kind is Kind.TOOL:
        change = inventory.changes.get(item.name)
        changed = case.entry.hold and change is not None and change.kind is not ChangeKind.REMOVED
        flagged = _is_flagged(case)
        return refusals.tool_held(item.name, flagged=flagged) if changed or flagged else None
    held = item.kind is Kind.LIVE_LIST or any(map(inventory.flagged, item.subjects(inventory)))
    return refusals.item_held(item.name) if held else None


def _is_flagged(case: _Case) -> bool:
    inventory = case.server.inventory
    return inventory is not None and inventory.flagged(f"tool:{case.item.name}")


def _policy_unreadable(case: _Case) -> Message | None:
    return case.settings.policy_problem if case.item.tool else None


def _not_whitelisted(case: _Case) -> Message | None:
    """A server that the whitelist does not name is not restricted; an empty list allows none."""
    allowed = case.settings.policy.tool_whitelist.get(case.server.name)
    if allowed is None or not (tool := case.item.tool) or tool in allowed:
        return None
    return refusals.not_whitelisted(case.server.name, tool)


def _host_barred(case: _Case) -> Message | None:
    """A template has no host yet: a gate judges each URI that is made of it."""
    if case.item.kind is not Kind.RESOURCE or "{" in case.item.name:
        return None
    return url_refusal(case.settings.policy, resource_arguments({"uri": case.item.name}))


def _other_toolset(case: _Case) -> Message | None:
    if not case.caller.has_toolsets:
        return None
    name, rules = case.server.name, case.settings.resolution
    toolset = {name, f"mcp-{name}"}
    left_out = rules.enabled_toolsets and toolset.isdisjoint(rules.enabled_toolsets)
    disabled = not toolset.isdisjoint(rules.disabled_toolsets)
    return switched_off(name) if left_out or disabled else None


def _for_apps(case: _Case) -> Message | None:
    """An agent is a host itself, and is given the tool with its visibility, as it is directly."""
    inventory = case.server.inventory
    if not case.caller.is_a_model or inventory is None or case.item.kind is not Kind.TOOL:
        return None
    visible = is_visible_to("model", inventory.tools.get(case.item.name, {}))
    return None if visible else refusals.for_apps(case.item.name)


def _unknown(case: _Case) -> Message | None:
    item, inventory = case.item, case.server.inventory
    if inventory is None or item.kind not in (Kind.TOOL, Kind.HELPER):
        return None
    name = case.server.name
    if item.name in inventory.helpers:  # An agent has the protocol's own methods instead.
        return refusals.unknown_tool(name, item.name) if case.caller.agent_name else None
    known = item.name in inventory.tools or not case.server.live
    return None if known else refusals.unknown_tool(name, item.name, inventory.tools)


def _asks_first(case: _Case) -> Message | None:
    return _asked_by(case.entry.ask, case) or (
        _asked_by(case.rules.ask, case) if case.rules else None
    )


def _asked_by(ask: Selection, case: _Case) -> Message | None:
    if not ask or not (tool := case.item.tool):
        return None
    if ask.covers(tool):
        return refusals.asks_first(tool)
    asks = ask.covers(tool, writes=True) and _writes(case)
    return refusals.asks_before_writes(tool) if asks else None


_RULES: tuple[tuple[Reason, Callable[[_Case], Message | None]], ...] = (
    (Reason.UNAVAILABLE, _unavailable),
    (Reason.SWITCHED_OFF, _switched_off),
    (Reason.OFF_FOR_AGENT, _off_for_agent),
    (Reason.READ_ONLY, _read_only),
    (Reason.HELD, _held),
    (Reason.POLICY_UNREADABLE, _policy_unreadable),
    (Reason.NOT_WHITELISTED, _not_whitelisted),
    (Reason.HOST_BARRED, _host_barred),
    (Reason.OTHER_TOOLSET, _other_toolset),
    (Reason.FOR_APPS, _for_apps),
    (Reason.UNKNOWN, _unknown),
    (Reason.ASKS_FIRST, _asks_first),  # Last, since any denial beats a question.
)
