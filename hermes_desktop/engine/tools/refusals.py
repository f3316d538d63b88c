"""What a caller is told when `access` objects: advice for a person, and other for a model."""

import difflib
from collections.abc import Iterable

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say

_SWITCH_ON = "Do not retry. The user can switch it on in Hermes Desktop."
_REVIEW = "Do not retry. The user can review and approve it in Hermes Desktop."
_CHANGE = "Do not retry. The user can change this in Hermes Desktop."


class Refused(PanelError):
    """The user's own settings stopped the request."""


def tool_off(tool: str, *, flagged: bool) -> Message:
    title = "The tool {tool} is switched off"
    advice = "It is flagged: read its warning first." if flagged else "Switch it on."
    return say(title, advice, model_advice=_SWITCH_ON, tool=tool)


def capability_off(server: str, capability: str) -> Message:
    return say("`tools.{kind}` is switched off for {server}", kind=capability, server=server)


def tool_held(tool: str, *, flagged: bool) -> Message:
    title = (
        "The tool {tool} is held because it is flagged"
        if flagged
        else "The tool {tool} is held because it is new or changed"
    )
    return say(title, "Review and approve it.", model_advice=_REVIEW, code=Code.HELD, tool=tool)


def item_held(name: str) -> Message:
    title = "{name} is held because it is flagged"
    return say(title, "Review and approve it.", model_advice=_REVIEW, code=Code.HELD, name=name)


def not_whitelisted(server: str, tool: str) -> Message:
    return say(
        "The policy does not allow the tool {tool} of {server}",
        "To allow it, add it to mcp.security.tool_whitelist.",
        model_advice="The user can add it to mcp.security.tool_whitelist.",
        code=Code.POLICY,
        tool=tool,
        server=server,
    )


def server_read_only(server: str, tool: str) -> Message:
    title = "{server} is read-only, and the tool {tool} counts as writing"
    advice = "If it only reads, correct that in the tool's details."
    return say(title, advice, model_advice=_CHANGE, server=server, tool=tool)


def agent_read_only(agent: str, tool: str) -> Message:
    title = "The agent {agent} is read-only, and the tool {tool} counts as writing"
    advice = "If it only reads, correct that in the tool's details."
    return say(title, advice, model_advice=_CHANGE, agent=agent, tool=tool)


def off_for_agent(agent: str, name: str) -> Message:
    title, advice = "{name} is switched off for the agent {agent}", "Switch it on for that agent."
    return say(title, advice, model_advice=_SWITCH_ON, agent=agent, name=name)


def rules_unreadable(agent: str, problem: Message) -> Message:
    title = "The agent {agent} gets nothing, because its settings cannot be read"
    advice = "Mend them under mcp.desktop.agents."
    return say(title, advice, model_advice=_CHANGE, detail=problem.text, agent=agent)


def for_apps(tool: str) -> Message:
    title = "The tool {tool} is only for its server's own pages"
    return say(title, model_advice="Do not retry.", tool=tool)


def asks_first(tool: str) -> Message:
    return say("The tool {tool} is set to ask first", code=Code.POLICY, tool=tool)


def asks_before_writes(tool: str) -> Message:
    title = "Writes are set to ask first, and the tool {tool} counts as writing"
    return say(title, code=Code.POLICY, tool=tool)


def unknown_tool(server: str, tool: str, known: Iterable[str] = ()) -> Message:
    title = "{server} has no tool {tool}"
    if near := ", ".join(difflib.get_close_matches(tool, known)):
        advice = "Did you mean {near}?"
        return say(title, advice, code=Code.UNKNOWN, server=server, tool=tool, near=near)
    return say(title, "List its tools again.", code=Code.UNKNOWN, server=server, tool=tool)
