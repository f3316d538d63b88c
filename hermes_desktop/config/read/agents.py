"""Reading `mcp.desktop.agents`. What cannot be read takes tools away, and never adds one."""

from dataclasses import replace

from hermes_desktop.config.read.fields import Fields, Report
from hermes_desktop.config.read.guards import TOOLS_KEYS, read_ask, read_selection
from hermes_desktop.config.read.stray_keys import nearest
from hermes_desktop.model.agents import agent_key
from hermes_desktop.model.entry_words import is_pattern
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import ALL, AgentRules, AgentTools

AGENT_KEYS = ("servers", "tools", "read_only", "ask")


def read_agents(desktop: Fields) -> tuple[dict[str, AgentRules], AgentRules | None]:
    """The rules by agent, and those of all others."""
    agents = _apart(desktop).section("agents")
    if problem := _problem(agents):
        return {}, AgentRules(problem=problem)
    found: dict[str, AgentRules] = {}
    for name in agents.members:
        own = _apart(agents)
        if agent_key(name) in found:
            own.fail(name, say("{key} is there twice (line {line})", "Merge the two."))
        if is_pattern(name):
            title = "{key} takes an agent's exact name, not a pattern (line {line})"
            own.note(name, say(title, "`hermes-desktop agents` shows the names."))
        rules = _rules(_as_meant(own, name, AGENT_KEYS))
        found[agent_key(name)] = replace(rules, typed_name=name, problem=_problem(own))
    return found, None


def _rules(fields: Fields) -> AgentRules:
    tools = fields.section("tools")
    servers = read_selection(fields, "servers", ALL)
    if servers.has_only_exceptions:
        title = "{key} holds only exceptions, so it allows no server (line {line})"
        fields.note("servers", say(title, 'For all but those, put "*" before them.'))
    return AgentRules(
        servers=servers,
        tools={server: _tools(_as_meant(tools, server, TOOLS_KEYS)) for server in tools.members},
        read_only=fields.flag("read_only", False, unclear=True),
        ask=read_ask(fields),
    )


def _tools(fields: Fields) -> AgentTools:
    return AgentTools(
        read_selection(fields, "include", ALL),
        read_selection(fields, "exclude"),
        fields.flag("resources", True, unclear=False),
        fields.flag("prompts", True, unclear=False),
    )


def _as_meant(parent: Fields, name: str, known: tuple[str, ...]) -> Fields:
    """Every key here narrows, so one that cannot be read must not be passed over."""
    if known is TOOLS_KEYS and (node := parent.node(name)) and node.kind == "list":
        title = "{key} must hold keys and values (line {line})"
        parent.fail(name, say(title, "Put the list under include or exclude."))
        return Fields(None, parent.report)
    section = parent.section(name)
    for key in [key for key in section.members if key not in known]:
        meant = nearest(key, known)
        if meant and meant not in section.members:
            section.read_as(key, meant)
        else:
            title, advice = "{key} is not a known key (line {line})", "Use one of: {known}."
            section.fail(key, say(title, advice, known=", ".join(known)))
    return section


def _apart(fields: Fields) -> Fields:
    """With a list of problems of its own, so that one agent's slip costs no other."""
    return fields.reporting_to(Report(notes=fields.report.notes))


def _problem(fields: Fields) -> Message | None:
    fields.report.notes.extend(fields.report.problems[1:])
    return next(iter(fields.report.problems), None)
