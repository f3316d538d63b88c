"""The control API: agents, their calls in flight, and grants."""

from functools import partial

from hermes_desktop.model.agents import AgentSummary, GrantView, LiveCall, agent_key
from hermes_desktop.model.apps import AppEntry, AppView
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import EditResult, Question, ToolView
from hermes_desktop.service.api.base import ApiArea


class Agents(ApiArea):
    _known_apps: list[AppView] | None = None

    async def agents(self, look_for_apps: bool = True) -> list[AgentSummary]:
        return await self._engine.roster.summaries(await self._apps(again=look_for_apps))

    async def agent_tools(self, agent: str, server: str | None = None) -> list[ToolView]:
        name, apps = _name(agent), await self._apps()
        servers = self._engine.fleet.chosen(None if server is None else [server])
        return [
            tool for each in servers for tool in await self._engine.roster.tools(name, each, apps)
        ]

    async def set_agent_server(self, agent: str, server: str, enabled: bool) -> EditResult:
        result = await self._engine.guard_switches.set_server(_name(agent), server, enabled)
        return await self._with_restart_note(agent, result)

    async def set_agent_tools(
        self, agent: str, server: str, tools: list[str], enabled: bool
    ) -> EditResult:
        result = await self._engine.guard_switches.set_tools(_name(agent), server, tools, enabled)
        return await self._with_restart_note(agent, result)

    async def set_agent_read_only(self, agent: str, on: bool) -> EditResult:
        result = await self._engine.guard_switches.set_read_only(_name(agent), on)
        return await self._with_restart_note(agent, result)

    async def set_agent_asks(self, agent: str, before_writes: bool) -> EditResult:
        return await self._engine.guard_switches.set_asks_before_writes(_name(agent), before_writes)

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

        if again or self._known_apps is None:
            look = partial(installing.apps, self._engine.home, AppEntry())
            self._known_apps = await self._variables.lend(look)
        return self._known_apps

    async def _with_restart_note(self, agent: str, result: EditResult) -> EditResult:
        note = self._engine.roster.restart_note(_name(agent), await self._apps())
        return EditResult(result.diff, (*result.notes, note)) if note and result.diff else result


def _name(agent: str) -> str:
    if not (name := agent_key(agent)):
        raise PanelError(say("The agent needs a name", "`hermes-desktop agents` shows the names."))
    return name
