"""Changes to `mcp.desktop.agents`, as pure functions from text to text."""

from collections.abc import Sequence
from typing import Any

from hermes_desktop.config.read.agents import AGENT_KEYS
from hermes_desktop.config.read.guards import TOOLS_KEYS
from hermes_desktop.config.read.reader import parse
from hermes_desktop.config.read.stray_keys import nearest
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.model.helpers import CAPABILITY_OF
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.selection import WRITES, Selection
from hermes_desktop.model.settings import ALL, NOTHING, AgentRules, AgentTools

_AGENTS = ("mcp", "desktop", "agents")


def set_read_only(text: str, agent: str, on: bool) -> str:
    return _put(text, _rules(text, agent), ("read_only",), on or None)


def set_asks_before_writes(text: str, agent: str, on: bool) -> str:
    rules = _rules(text, agent)
    if (WRITES in rules.ask) == on:
        return text
    ask = [WRITES, *rules.ask] if on else list(rules.ask.less(WRITES))
    return _put(text, rules, ("ask",), WRITES if ask == [WRITES] else ask or None)


def set_server(text: str, agent: str, server: str, on: bool) -> str:
    rules = _rules(text, agent)
    return _put_list(
        text, rules, ("servers",), rules.servers, rules.servers.switched(server, on), ALL
    )


def set_tools(
    text: str, agent: str, server: str, tools: Sequence[str], on: bool, own: Sequence[str]
) -> str:
    """`own` is the server's tools, one of which may have a helper's name."""
    rules = _rules(text, agent)
    before = rules.tools.get(server, AgentTools())
    include, exclude = before.include, before.exclude
    for tool in tools:
        if tool in CAPABILITY_OF and tool not in own:
            text = _put(text, rules, ("tools", server, CAPABILITY_OF[tool]), None if on else False)
        elif on:
            include, exclude = include.switched(tool, True), exclude.switched(tool, False)
        elif tool in include and not include.less(tool).covers(tool):
            include = include.less(tool)
        elif include.covers(tool):
            exclude = exclude.switched(tool, True)
    text = _put_list(text, rules, ("tools", server, "include"), before.include, include, ALL)
    return _put_list(text, rules, ("tools", server, "exclude"), before.exclude, exclude, NOTHING)


def follow_rename(text: str, old: str, new: str) -> str:
    """Each agent gets of the new name just what it got of the old."""
    for rules in parse(text).agents.values():
        text = _put_list(
            text, rules, ("servers",), rules.servers, rules.servers.renamed(old, new), ALL
        )
        if old in rules.tools:
            path = _path(text, rules, ("tools",))
            text = splice.rename_key(splice.delete(text, (*path, new)), (*path, old), new)
    return text


def follow_removal(text: str, server: str) -> str:
    for rules in parse(text).agents.values():
        if not rules.problem:
            text = _put_list(
                text, rules, ("servers",), rules.servers, rules.servers.less(server), ALL
            )
            text = _put(text, rules, ("tools", server), None) if server in rules.tools else text
    return text


def place_of(text: str, agent: str, keys: tuple[str, ...]) -> tuple[str, ...]:
    """Even in rules that cannot be read, so that they can be mended."""
    return _path(text, parse(text).agents.get(agent) or AgentRules(agent), keys)


def _rules(text: str, agent: str) -> AgentRules:
    rules = parse(text).rules_of(agent) or AgentRules(agent)
    if rules.problem:
        raise PanelError(rules.problem)
    return rules


def _put_list(
    text: str,
    rules: AgentRules,
    keys: tuple[str, ...],
    old: Selection,
    new: Selection,
    default: Selection,
) -> str:
    return text if new == old else _put(text, rules, keys, None if new == default else list(new))


def _put(text: str, rules: AgentRules, keys: tuple[str, ...], value: Any) -> str:
    path = _path(text, rules, keys)
    if value is None:
        return splice.prune(text, path, 0)
    return splice.change(text, path, value)


def _path(text: str, rules: AgentRules, keys: tuple[str, ...]) -> tuple[str, ...]:
    """A misspelt key is read as meant, so it is the one to change."""
    root = load(text).root
    path: tuple[str, ...] = (*_AGENTS, rules.typed_name)
    for depth, key in enumerate(keys):
        typed = node.members() if (node := root.find(*path)) else {}
        names_a_server = depth == 1
        if key not in typed and not names_a_server:
            known = TOOLS_KEYS if depth else AGENT_KEYS
            key = next((each for each in typed if nearest(each, known) == key), key)
        path = (*path, key)
    return path
