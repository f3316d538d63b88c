"""Who is offered, right now, the thing that a warning is about."""

from collections.abc import Callable

from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.inventory import INSTRUCTIONS, Inventory, uri_of
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools import items
from hermes_desktop.engine.tools.access import Deny, Reason
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.engine.tools.items import Item, Kind
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import ChangeKind
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.settings import Config
from hermes_desktop.model.views import WarningView

_MOST_ITEMS = 100


def exposure(warning: WarningView, server: Server, config: Callable[[], Config]) -> Message | None:
    """For several tools, it speaks of the most exposed."""
    if not (concerned := _items(warning, server)):
        return None
    panel = Catalog(Caller("panel"), config)
    verdicts = [panel.verdict(server, item) for item in concerned]
    off = (Reason.UNAVAILABLE, Reason.SWITCHED_OFF)
    on = [each for each in verdicts if not any(reason in off for reason in each.reasons)]
    if not on:
        return say("It is switched off, so no agent gets it", code=Code.OFF)
    agents = [
        name
        for name, relay in _agents(server).items()
        if any(Catalog(relay, config).allows(server, item) for item in concerned)
    ]
    if not server.routed and config().hermes.in_sight:
        title = "It is still offered to Hermes, which reaches this server directly"
        others = ", ".join(each for each in agents if each != HERMES_AGENT)
        return say(title, "Also to: {agents}.", agents=others) if others else say(title)
    if agents:
        advice = "Agents that are not attached now may get it too."
        return say("It is still offered to: {agents}", advice, agents=", ".join(agents))
    if not all(isinstance(each, Deny) for each in on):
        return say("No attached agent gets it now, but it is still offered to one that connects")
    if any(Reason.HELD in each.reasons for each in on):
        title = "It is held, so no agent gets it through the panel"
        if not server.routed:
            title = (
                "It is held, so no agent gets it through the panel. "
                "A Hermes with this config would get it directly"
            )
        if warning.findings and not server.entry.hold:  # Otherwise a change may hold it too.
            return say(title, "Accepting this text ends the hold.")
        return say(title)
    return say("It is barred, so no agent gets it through the panel")


def _agents(server: Server) -> dict[str, Caller]:
    hermes = {HERMES_AGENT: Caller(HERMES_AGENT, stands_for=HERMES_AGENT)} if server.routed else {}
    return hermes | {each.name: Caller(each.name, each) for each in server.agents}


def _items(warning: WarningView, server: Server) -> list[Item]:
    inventory = server.main.inventory
    if warning.changes:
        names = [each.tool for each in warning.changes if each.kind is not ChangeKind.REMOVED]
        return [items.tool(name, inventory) for name in names[:_MOST_ITEMS]]
    if warning.tool or inventory is None:
        return [items.tool(warning.tool, inventory)] if warning.tool else []
    subjects = (key for key, found in inventory.open_findings.items() if found is warning.findings)
    return _of_subject(next(subjects, ""), inventory)


def _of_subject(subject: str, inventory: Inventory) -> list[Item]:
    kind, _, name = subject.partition(":")
    if kind == "resource":
        listed = inventory.listing.resources + inventory.listing.resource_templates
        return [items.resource(uri_of(each)) for each in listed if each.get("name") == name]
    if kind == "prompt":
        return [items.prompt(name)]
    return [Item(Kind.INSTRUCTIONS)] if subject == INSTRUCTIONS else []
