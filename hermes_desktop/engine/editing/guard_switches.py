"""The switches that narrow what is offered: an agent's own, read or write, and asking first."""

from collections.abc import Sequence
from dataclasses import replace

from hermes_desktop.config.edit import agent_rules, edits
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.editing.labels import setting_label
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.effects import effect_of
from hermes_desktop.engine.tools.refusals import unknown_tool
from hermes_desktop.engine.tools.trust import Trust
from hermes_desktop.model.helpers import CAPABILITY_OF
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import EditResult


class GuardSwitches:
    def __init__(self, fleet: Fleet, editor: Editor, trust: Trust) -> None:
        self._fleet = fleet
        self._editor = editor
        self._trust = trust

    async def set_server(self, agent: str, server: str, on: bool) -> EditResult:
        self._fleet.server(server)
        label = say("Switch {name} for {agent}", name=server, agent=agent)
        return await self._editor.apply(
            lambda text: agent_rules.set_server(text, agent, server, on), label
        )

    async def set_tools(self, agent: str, name: str, tools: Sequence[str], on: bool) -> EditResult:
        known = self._checked(self._fleet.server(name), tools)
        label = say("Switch {name} for {agent}", name=", ".join(tools[:3]), agent=agent)
        return await self._editor.apply(
            lambda text: agent_rules.set_tools(text, agent, name, tools, on, known), label
        )

    async def set_read_only(self, agent: str, on: bool) -> EditResult:
        label = setting_label(Owner(agent=agent), ["read_only"])
        return await self._editor.apply(
            lambda text: agent_rules.set_read_only(text, agent, on), label
        )

    async def set_asks_before_writes(self, agent: str, on: bool) -> EditResult:
        label = setting_label(Owner(agent=agent), ["ask"])
        return await self._editor.apply(
            lambda text: agent_rules.set_asks_before_writes(text, agent, on), label
        )

    async def set_tool_ask(self, name: str, tool: str, ask: bool) -> EditResult:
        """Switching it on means being asked, so it also ends the tool's grants."""
        server = self._fleet.server(name)
        writes = effect_of(tool, server.entry, _inventory(server)).writes
        asked = server.entry.ask.switched(tool, ask, writes=writes)
        if ask:
            await self._trust.revoke_consents(lambda each: (each.server, each.tool) == (name, tool))
        if asked == server.entry.ask:
            return EditResult("")
        return await self._editor.set_option(name, "ask", list(asked) or None)

    async def set_tool_writes(self, name: str, tool: str, writes: bool) -> EditResult:
        server = self._fleet.server(name)
        self._checked(server, [tool])
        before = server.entry
        # First take back any correction. One is written only if that is not enough.
        entry = replace(before, reads=before.reads.less(tool), writes=before.writes.less(tool))
        if not writes:
            entry = replace(entry, writes=entry.writes.switched(tool, False))
        if effect_of(tool, entry, _inventory(server)).writes != writes:
            if writes:
                entry = replace(entry, writes=entry.writes.switched(tool, True))
            else:
                entry = replace(entry, reads=entry.reads.switched(tool, True))

        def edit(text: str) -> str:
            for key in ("reads", "writes"):
                if getattr(entry, key) != getattr(before, key):
                    text = edits.set_option(text, name, key, list(getattr(entry, key)) or None)
            return text

        if writes:
            return await self._editor.apply(edit, say("Count {tool} as writing", tool=tool))
        return await self._editor.apply(edit, say("Count {tool} as reading", tool=tool))

    def _checked(self, server: Server, tools: Sequence[str]) -> list[str]:
        known = list(dict.fromkeys(name for each in server.inventories() for name in each.tools))
        for tool in set(tools).difference(known, CAPABILITY_OF) if known else ():
            raise PanelError(unknown_tool(server.name, tool, known))
        return known


def _inventory(server: Server) -> Inventory:
    return server.main.inventory or Inventory(Listing())
