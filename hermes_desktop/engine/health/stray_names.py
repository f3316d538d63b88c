"""Guard settings that name something which is not there, and so have no effect."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Sequence

from hermes_desktop.clients.known import CLIENTS
from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.entry_words import NO_TOOL
from hermes_desktop.model.helpers import CAPABILITY_OF, READER_OF
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.selection import WRITES, Selection
from hermes_desktop.model.settings import ALL, Config, ServerEntry

_MOST_NAMED = 10


def stray_servers(config: Config) -> Iterator[Message]:
    title = "tool_whitelist names {server}, which is no server here, so it restricts nothing"
    advice = "Check the name against the list of servers."
    for name in config.policy.tool_whitelist:
        if name not in config.servers:
            yield say(title, advice, server=name)
    title = "tools.disabled names {server}, which is no server here, so it restricts nothing"
    for name in config.resolution.disabled_toolsets:
        if name.startswith("mcp-") and config.servers.keys().isdisjoint((name, name[4:])):
            yield say(title, advice, server=name)
    title, servers = "{key} names {server}, which is no server here", set(config.servers)
    for rules in config.agents.values():
        where = f"agents.{rules.typed_name}"
        for name in rules.servers.strays(servers) if rules.servers != ALL else ():
            yield say(title, advice, key=f"{where}.servers", server=name)
        for name in rules.tools.keys() - servers:
            yield say(title, advice, key=f"{where}.tools", server=name)


def stray_agents(config: Config, attached: Iterable[str]) -> Iterator[Message]:
    """Any name may be an agent's, so only one that nearly matches another counts as a slip."""
    known = {HERMES_AGENT, *(app.id for app in CLIENTS), *attached}
    for name in config.agents.keys() - known:
        others = [each for each in known if not name.startswith(each)]  # As in "cursor-2".
        if near := difflib.get_close_matches(name, others, 1, 0.8):
            title = "There are settings for the agent {agent}, which has not been seen"
            yield say(title, "Did you mean {near}?", agent=name, near=near[0])


def stray_asks(config: Config, servers: Sequence[Server]) -> Iterator[Message]:
    """An agent's `ask` is for all its servers, so they must all be known."""
    for rules in config.agents.values():
        if not rules.ask.less(WRITES):
            continue
        own = [each for each in servers if each.entry.enabled and rules.servers.covers(each.name)]
        lists = [each.inventories() for each in own]
        known = {name for each in lists for one in each for name in (*one.tools, *one.helpers)}
        if all(lists) and (strays := rules.ask.less(WRITES).strays(known)):
            yield say(
                "{key} names {names}, but no server of that agent has such a tool",
                "Correct the name, or take it out. For every tool that writes, use `writes`.",
                key=f"agents.{rules.typed_name}.ask",
                names=", ".join(strays[:_MOST_NAMED]),
            )


def stray_tools(
    entry: ServerEntry, config: Config, inventories: Sequence[Inventory]
) -> Iterator[Message]:
    if not inventories:
        return
    own = {name for each in inventories for name in each.tools}
    known = own.union(*(each.helpers for each in inventories))
    of_agents = [
        (
            f"agents.{rules.typed_name}.tools.{entry.name}.{key}",
            _strays(getattr(tools, key), own),
            own,
        )
        for rules in config.agents.values()
        if (tools := rules.tools.get(entry.name))
        for key in ("include", "exclude")
    ]
    for key, names, among in (
        ("desktop.ask", entry.ask.less(WRITES).strays(known), known | {WRITES}),
        ("desktop.reads", entry.reads.strays(known), known),
        ("desktop.writes", entry.writes.strays(known), known),
        *of_agents,
        ("tool_whitelist", config.policy.tool_whitelist.get(entry.name, ()), known),
        ("tools.include", _unmatched(entry, "include", own), own),
        ("tools.exclude", _unmatched(entry, "exclude", own), own),
    ):
        if strays := [name for name in names if name not in among and name != NO_TOOL]:
            yield _stray(entry.name, key, strays, among)
    for helper in entry.ask:
        if helper in known - own and helper not in READER_OF.values():
            yield say(
                "desktop.ask names {helper}, but agents get their lists without asking",
                "Name {reader} to be asked before an agent reads anything.",
                helper=helper,
                reader=READER_OF[CAPABILITY_OF[helper]],
            )


def _strays(selection: Selection, tools: set[str]) -> list[str]:
    return [] if selection == ALL else selection.strays(tools)


def _unmatched(entry: ServerEntry, key: str, tools: Collection[str]) -> list[str]:
    return [
        item
        for each in entry.filters
        for item in getattr(each, key)
        if item not in tools and not any(each.covers(item, tool) for tool in tools)
    ]


def _stray(server: str, key: str, strays: list[str], known: Collection[str]) -> Message:
    title = "{key} names {names}, but {server} has no such tool"
    names = ", ".join(strays[:_MOST_NAMED]) + (", …" if len(strays) > _MOST_NAMED else "")
    if near := difflib.get_close_matches(strays[0], known, 1):
        return say(title, "Did you mean {near}?", key=key, names=names, server=server, near=near[0])
    return say(title, "Correct the name, or take it out.", key=key, names=names, server=server)
