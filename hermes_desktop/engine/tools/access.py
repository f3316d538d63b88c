"""The one rule: may this caller use this item of this server?

Listings, calls, subscriptions, the window, the doctor and the Python API all ask `access`, so
what is listed, what is shown as usable and what can be called cannot differ. A new rule is one
function here and one line in `_RULES`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.engine.servers.server import switched_off
from hermes_desktop.engine.tools import refusals
from hermes_desktop.engine.tools.items import Item, Kind
from hermes_desktop.guard.policy import resource_arguments, url_refusal
from hermes_desktop.model.extensions import is_visible_to
from hermes_desktop.model.findings import ChangeKind
from hermes_desktop.model.messages import Message
from hermes_desktop.model.settings import Config, ServerEntry


class Reason(Enum):
    UNAVAILABLE = auto()
    """The server is switched off, invalid or blocked."""
    SWITCHED_OFF = auto()
    HELD = auto()
    POLICY_UNREADABLE = auto()
    NOT_WHITELISTED = auto()
    HOST_BARRED = auto()
    OTHER_TOOLSET = auto()
    FOR_APPS = auto()
    """Its server offers it to its own pages, and not to a model."""
    UNKNOWN = auto()
    ASKS_FIRST = auto()


@dataclass(frozen=True)
class Allow:
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Ask:
    why: Message
    reasons: tuple[Reason, ...] = ()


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


class _Case(NamedTuple):
    caller: Caller
    server: ServerFacts
    item: Item
    entry: ServerEntry
    settings: Config


def access(caller: Caller, server: ServerFacts, item: Item, settings: Config) -> Verdict:
    if (entry := settings.servers.get(server.name)) is None:
        return Deny(switched_off(server.name), (Reason.UNAVAILABLE,))
    case = _Case(caller, server, item, entry, settings)
    objections = {reason: why for reason, rule in _RULES if (why := rule(case))}
    if not objections:
        return ALLOW
    first, why = next(iter(objections.items()))
    return (Ask if first is Reason.ASKS_FIRST else Deny)(why, tuple(objections))


def asks_for(pattern: str, tool: str) -> bool:
    """Whether an item of `desktop.ask` covers this tool."""
    return pattern == tool or fnmatchcase(tool, pattern)


def _unavailable(case: _Case) -> Message | None:
    if not case.entry.enabled:
        return switched_off(case.server.name)
    return case.entry.problem or case.server.barrier


def _switched_off(case: _Case) -> Message | None:
    item = case.item
    if item.kind is Kind.TOOL:
        return None if case.entry.allows(item.name) else refusals.tool_off(item.name)
    # Until the server has listed its tools, one of its own may have a helper's name.
    if not item.capability or (item.kind is Kind.HELPER and case.server.inventory is None):
        return None
    allowed = getattr(case.entry, item.capability)
    return None if allowed else refusals.capability_off(case.server.name, item.capability)


def _held(case: _Case) -> Message | None:
    item, inventory = case.item, case.server.inventory
    if not case.entry.hold or inventory is None:
        return None
    if item.kind is Kind.TOOL:
        change = inventory.changes.get(item.name)
        changed = change is not None and change.kind is not ChangeKind.REMOVED
        held = changed or inventory.flagged(f"tool:{item.name}")
        return refusals.tool_held(item.name) if held else None
    held = item.kind is Kind.LIVE_LIST or any(map(inventory.flagged, item.subjects(inventory)))
    return refusals.item_held(item.name) if held else None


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
        return refusals.unknown_tool(name, item.name) if case.caller.agent else None
    known = item.name in inventory.tools or not case.server.live
    return None if known else refusals.unknown_tool(name, item.name, inventory.tools)


def _asks_first(case: _Case) -> Message | None:
    if not case.entry.ask or not (tool := case.item.tool):
        return None
    asks = any(asks_for(pattern, tool) for pattern in case.entry.ask)
    return refusals.asks_first(tool) if asks else None


_RULES: tuple[tuple[Reason, Callable[[_Case], Message | None]], ...] = (
    (Reason.UNAVAILABLE, _unavailable),
    (Reason.SWITCHED_OFF, _switched_off),
    (Reason.HELD, _held),
    (Reason.POLICY_UNREADABLE, _policy_unreadable),
    (Reason.NOT_WHITELISTED, _not_whitelisted),
    (Reason.HOST_BARRED, _host_barred),
    (Reason.OTHER_TOOLSET, _other_toolset),
    (Reason.FOR_APPS, _for_apps),
    (Reason.UNKNOWN, _unknown),
    (Reason.ASKS_FIRST, _asks_first),  # Last, since any denial beats a question.
)
