"""From the name that a model used to the tool that it means."""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.engine.tools.names import Names, hermes_name
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.settings import ToolResolution
from hermes_desktop.model.views import Resolution


@dataclass(frozen=True)
class Registered:
    server: str
    definition: Json

    @property
    def tool(self) -> str:
        return str(self.definition["name"])


def registry(servers: Iterable[Server], catalog: Catalog, names: Names) -> dict[str, Registered]:
    """Every MCP tool that may be called, by registered name, in the order of the config."""
    return {
        names.name(server.name, tool["name"]): Registered(server.name, tool)
        for server in servers
        for tool in catalog.tools(server)
    }


def resolve(
    rules: ToolResolution, tools: dict[str, Registered], name: str, natives: Collection[str] = ()
) -> Resolution:
    """In order: an explicit MCP name, an override, a native tool, the best matching MCP tool."""
    usable = [each for each in natives if each not in rules.disabled_native_tools]
    steps: list[str] = []

    def found(target: str, step: str) -> Resolution:
        if target in usable:
            return Resolution(target, None, target, (*steps, step))
        return Resolution(target, tools[target].server, tools[target].tool, (*steps, step))

    if name not in usable and (explicit := _explicit(name, tools)):
        owner = tools[explicit]
        return Resolution(explicit, owner.server, owner.tool, ("explicit MCP name",))
    steps.append("no explicit MCP name")
    if override := rules.overrides.get(name):
        if target := override if override in usable else _explicit(override, tools):
            return found(target, f"overridden by {override}")
        steps.append(f"its override {override} is not available")
    else:
        steps.append("no override")
    if name in usable:
        return found(name, "native tool")
    steps.append(
        "native tool is disabled" if name in rules.disabled_native_tools else "no native tool"
    )
    if best := _best_match(name, {key: tool for key, tool in tools.items() if key not in usable}):
        return found(best, "best matching MCP tool")
    raise PanelError(_unknown(name, tools, usable))


def _explicit(name: str, tools: dict[str, Registered]) -> str | None:
    if name in tools:
        return name
    spelled = [
        key
        for key, each in tools.items()
        if name.startswith("mcp__") and hermes_name(each.server, each.tool) == name
    ]
    return spelled[0] if len(spelled) == 1 else None


def _best_match(name: str, tools: dict[str, Registered]) -> str | None:
    def loose(text: str) -> str:
        return re.sub(r"[\W_]+", "", text).lower()

    if exact := next((key for key, each in tools.items() if each.tool == name), None):
        return exact
    alike = [
        key
        for key, each in tools.items()
        if loose(name) in (loose(each.tool), loose(each.server + each.tool))
    ]
    # Servers may tie, but between two tools of one server there is no telling which was meant.
    rivals = [key for key in alike if tools[key].server == tools[alike[0]].server]
    return alike[0] if len(rivals) == 1 else None


def _unknown(name: str, tools: dict[str, Registered], natives: list[str]) -> Message:
    spellings = {each.tool: key for key, each in reversed(tools.items())} | {
        key: key for key in (*tools, *natives)
    }
    near = dict.fromkeys(spellings[each] for each in difflib.get_close_matches(name, spellings, 5))
    if near:
        return say(
            "There is no tool {tool}",
            "Did you mean {near}?",
            code=Code.UNKNOWN,
            tool=name,
            near=", ".join(near),
        )
    return say("There is no tool {tool}", "List the tools again.", code=Code.UNKNOWN, tool=name)
