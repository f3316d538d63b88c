"""The control API: agents, their calls in flight, and grants."""

from collections.abc import Awaitable, Callable
from functools import partial

from hermes_desktop.model.agents import AgentSummary, GrantView, LiveCall, agent_key
from hermes_desktop.model.apps import AppEntry, AppView
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import EditResult, Question, ToolView
from hermes_desktop.service.api.base import ApiArea


class Agents(ApiArea):
    _known_apps: list[AppView] | None = None
    _known_edits = 0

    async def agents(self, look_for_apps: bool = True) -> list[AgentSummary]:
        return await self._engine.roster.summaries(await self._apps(again=look_for_apps))

    async def agent_tools(self, agent: str, server: str | None = None) -> list[ToolView]:
        name, apps = await self._name(agent), await self._apps()
        servers = self._engine.fleet.chosen(None if server is None else [server])
        return [
            tool for each in servers for tool in await self._engine.roster.tools(name, each, apps)
        ]

    async def set_agent_server(self, agent: str, server: str, enabled: bool) -> EditResult:
        switches = self._engine.guard_switches
        return await self._edit(agent, lambda name: switches.set_server(name, server, enabled))

    async def set_agent_tools(
        self, agent: str, server: str, tools: list[str], enabled: bool
    ) -> EditResult:
        switches = self._engine.guard_switches
        return await self._edit(
            agent, lambda name: switches.set_tools(name, server, tools, enabled)
        )

    async def set_agent_read_only(self, agent: str, on: bool) -> EditResult:
        switches = self._engine.guard_switches
        return await self._edit(agent, lambda name: switches.set_read_only(name, on))

    async def set_agent_asks(self, agent: str, before_writes: bool) -> EditResult:
        edit = partial(self._engine.guard_switches.set_asks_before_writes, on=before_writes)
        return await self._edit(agent, edit, changes_list=False)

    async def set_tool_writes(self, server: str, tool: str, writes: bool) -> EditResult:
        return await self._engine.guard_switches.set_tool_writes(server, tool, writes)

    async def pending(self) -> list[Question]:
        return list(self._engine.questions.approvals)

    async def grants(self) -> list[GrantView]:
        return self._engine.trust.listed()

    async def revoke(self, grant_id: str) -> None:
        await self._engine.trust.revoke(grant_id)

    async def running_calls(self) -> list[LiveCall]:
        return list(self._engine.live.listed())

    async def cancel(self, call_id: str) -> None:
        self._engine.live.cancel(call_id)

    async def set_paused(self, paused: bool) -> None:
        self._engine.pause.switch(paused)

    async def keep_direct(self, server: str) -> None:
        self._engine.routing_offers.decline([self._engine.fleet.server(server)])

    async def _apps(self, *, again: bool = False) -> list[AppView]:
        # Late, since other apps' parsers would slow every start of the service.
        from hermes_desktop.engine.editing import installing

        edits = self._engine.roster.app_edits
        if again or self._known_apps is None or edits != self._known_edits:
            self._known_edits = edits
            look = partial(installing.apps, self._engine.home, AppEntry())
            self._known_apps = await self._variables.lend(look)
        return self._known_apps

    async def _edit(
        self, agent: str, edit: Callable[[str], Awaitable[EditResult]], changes_list: bool = True
    ) -> EditResult:
        name, apps, roster = await self._name(agent), await self._apps(), self._engine.roster
        notes = [roster.why_in_vain(name, apps)]
        result = await edit(name)
        notes += [roster.restart_note(name, apps)] if changes_list and result.diff else []
        return EditResult(result.diff, (*result.notes, *filter(None, notes)))

    async def _name(self, agent: str) -> str:
        if not (name := agent_key(agent)):
            advice = "`hermes-desktop agents` shows the names."
            raise PanelError(say("The agent needs a name", advice))
        return self._engine.roster.meant(name, await self._apps())
