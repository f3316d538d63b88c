"""What a caller is told when `access` objects. A model reads these."""

import difflib
from collections.abc import Iterable

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say


class Refused(PanelError):
    """The user's own settings stopped the request."""


def tool_off(tool: str) -> Message:
    advice = "Do not retry. The user can switch it on in Hermes Desktop."
    return say("The tool {tool} is switched off", advice, tool=tool)


def capability_off(server: str, capability: str) -> Message:
    return say("`tools.{kind}` is switched off for {server}", kind=capability, server=server)


def tool_held(tool: str) -> Message:
    title = "The tool {tool} is held because it is new, changed or flagged"
    advice = "Do not retry. The user can review and approve it in Hermes Desktop."
    return say(title, advice, code=Code.HELD, tool=tool)


def item_held(name: str) -> Message:
    advice = "Do not retry. The user can review and approve it in Hermes Desktop."
    return say("{name} is held because it is flagged", advice, code=Code.HELD, name=name)


def not_whitelisted(server: str, tool: str) -> Message:
    title = "The user's policy does not allow the tool {tool} of {server}"
    advice = "The user can add it to mcp.security.tool_whitelist."
    return say(title, advice, code=Code.POLICY, tool=tool, server=server)


def for_apps(tool: str) -> Message:
    return say("The tool {tool} is only for its server's own pages", "Do not retry.", tool=tool)


def asks_first(tool: str) -> Message:
    return say("The tool {tool} needs the user's consent", code=Code.POLICY, tool=tool)


def unknown_tool(server: str, tool: str, known: Iterable[str] = ()) -> Message:
    title = "{server} has no tool {tool}"
    if near := ", ".join(difflib.get_close_matches(tool, known)):
        advice = "Did you mean {near}?"
        return say(title, advice, code=Code.UNKNOWN, server=server, tool=tool, near=near)
    return say(title, "List its tools again.", code=Code.UNKNOWN, server=server, tool=tool)
