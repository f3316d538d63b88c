"""Why a tool is or is not offered, in words for a person."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Deny, Reason
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.engine.tools.items import Item
from hermes_desktop.engine.tools.refusals import unknown_tool
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.views import State


def about_tools(server: Server, catalog: Catalog, tool: str | None) -> Iterator[Message]:
    """About this tool, or else about each one that is not offered."""
    name, inventory = server.name, catalog.inventory(server)
    if server.state is State.DISABLED:
        yield say("{server} is switched off", "Switch it on to offer its tools.", server=name)
    elif inventory is None:
        if tool or server.state is State.IDLE:
            yield say("{server} is not connected, so its tools are unknown", server=name)
    elif tool and tool not in inventory.tools and tool not in inventory.helpers:
        kind = items.tool(tool, inventory).capability
        title = "{tool} is not offered, because the server has no {kind} capability"
        yield (
            say(title, tool=tool, kind=kind) if kind else unknown_tool(name, tool, inventory.tools)
        )
    else:
        for item in (items.tool(each, inventory) for each in ([tool] if tool else inventory.tools)):
            if isinstance(verdict := catalog.verdict(server, item), Deny):
                reasons = (_explained(item, reason, verdict) for reason in _denials(verdict))
                flagged = inventory.flagged(f"tool:{item.name}")
                yield from _with_caution(reasons, item.name) if flagged else reasons
            elif tool:
                yield say("The tool {tool} is offered", tool=tool)


def _with_caution(reasons: Iterable[Message], tool: str) -> Iterator[Message]:
    yield from (replace(each, advice="") for each in reasons)
    advice = "Read its warning before you change that."
    yield say("{tool} is also flagged for suspicious text", advice, tool=tool)


def _denials(verdict: Deny) -> list[Reason]:
    return [reason for reason in verdict.reasons if reason is not Reason.ASKS_FIRST]


def _explained(item: Item, reason: Reason, verdict: Deny) -> Message:
    tool = item.name
    if reason is Reason.SWITCHED_OFF and item.capability:
        title = "{tool} is not offered, because `tools.{kind}` is off"
        return say(title, "Switch it on.", tool=tool, kind=item.capability)
    if reason is Reason.SWITCHED_OFF:
        title = "{tool} is not offered, because it is switched off or a pattern filters it out"
        return say(title, "Switch it on.", tool=tool)
    if reason is Reason.NOT_WHITELISTED:
        title = "{tool} is not offered, because the policy's tool_whitelist leaves it out"
        return say(title, "Add it there.", tool=tool)
    if reason is Reason.READ_ONLY:
        title = "{tool} is not offered, because the server is read-only and it counts as writing"
        return say(title, "If it only reads, correct that in the tool's details.", tool=tool)
    if reason is Reason.HELD:
        return say("{tool} is not offered, because it is held", "Review and approve it.", tool=tool)
    if reason is Reason.POLICY_UNREADABLE:
        title = "{tool} is not offered, because mcp.security cannot be read"
        return say(title, "Mend that section of the config.", tool=tool)
    return verdict.why
