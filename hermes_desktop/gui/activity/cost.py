"""What each tool costs in a model's context, beside how often it was used."""

import time
from typing import NamedTuple

from hermes_desktop.gui.activity.base import RecordView
from hermes_desktop.gui.activity.periods import DAY, periods
from hermes_desktop.gui.activity.unused import UnusedDialog
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import about_tokens, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import button, column, fill_height, row, side_by_side
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.table import Figure, Table
from hermes_desktop.gui.widgets.texts import Line
from hermes_desktop.model.views import ToolView


class Used(NamedTuple):
    tool: ToolView
    calls: int

    @property
    def idle(self) -> bool:
        """Helpers are left out: they are switched in pairs, with their resources or prompts."""
        return self.tool.enabled and not self.tool.helper and not self.calls


class Cost(NamedTuple):
    name: str
    routed: bool
    tokens: int
    tools: list[Used]


def _number(amount: int, tone: Tone = Tone.PLAIN) -> Figure:
    return Figure(f"{amount:,}", tone, amount=amount)


def _server_cells(cost: Cost) -> tuple[Run | str, ...]:
    calls = sum(each.calls for each in cost.tools)
    idle = sum(each.tool.tokens for each in cost.tools if each.idle)
    unused = _number(idle) if cost.routed else Run(tr("direct"), Tone.MUTED)
    return cost.name, _number(cost.tokens), _number(calls), unused


def _tool_cells(used: Used) -> tuple[Run | str, ...]:
    tone = Tone.PLAIN if used.tool.enabled else Tone.MUTED
    unused = tr("Barred") if used.tool.barred else tr("Off")
    tokens = _number(used.tool.tokens) if used.tool.enabled else Run(unused, tone)
    return Run(used.tool.name, tone), tokens, _number(used.calls, tone)


class ContextCost(RecordView):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._total, self._direct = Line(), Banner()
        self._period = Choice(tr("Period"), periods(7 * DAY, 90 * DAY), self.invalidate)
        self._period.set(str(30 * DAY))
        self._trim = button(tr("Switch off unused tools"), lambda: controller.start(self._ask))
        widths = {tr("Server"): 36, tr("Tokens"): 22, tr("Calls"): 18, tr("Unused"): 24}
        self._servers = Table(tr("Cost by server"), widths, _server_cells, lambda cost: cost.name)
        widths = {tr("Tool"): 60, tr("Tokens"): 22, tr("Calls"): 18}
        self._tools = Table(tr("Cost by tool"), widths, _tool_cells, lambda used: used.tool.name)
        self._servers.set_items((), tr("Loading…"))
        self._servers.chosen.connect(self._show_tools)
        panes = controller.remembered("cost", side_by_side(self._servers, self._tools, (500, 500)))
        top = row(self._total, None, self._period, self._trim)
        parts = top, self._direct, self.problem, fill_height(panes, 120)
        self.setLayout(column(*parts, spacing=10, margins=(0, 10, 0, 10)))

    def follows(self, changes: Changes) -> bool:
        return bool(changes.tools or changes.servers) or super().follows(changes)

    def show_nothing(self) -> None:
        self._servers.set_items((), "")

    async def fetch(self) -> None:
        usage = await self.session.api.usage(time.time() - int(self._period.value()))
        costs = []
        for server in self.session.ordered_servers():
            tools = sorted(self.session.tools.get(server.name, ()), key=lambda tool: -tool.tokens)
            used = [Used(each, usage.get(server.name, {}).get(each.name, 0)) for each in tools]
            if server.enabled and used:
                costs.append(Cost(server.name, server.routed, server.token_cost, used))
        costs.sort(key=lambda cost: -cost.tokens)
        self._servers.set_items(costs, tr("Costs appear once a server is connected."))
        if self._servers.current() is None:
            self._servers.setCurrentIndex(self._servers.source.index(0, 0))
        total = about_tokens(sum(cost.tokens for cost in costs))
        self._total.set(Run(total, bold=True), Run(f" · {tr('tools that are on')}", Tone.MUTED))
        self._trim.setEnabled(any(each.idle for cost in costs for each in cost.tools))
        advice = tr("Hermes connects to them separately, so their tools may only look unused.")
        route = self.controller.step(tr("Route all"), self.controller.route, None)
        unseen = Notice(Tone.INFO, tr("Calls of direct servers are not seen"), advice, "", (route,))
        self._direct.set(None if all(cost.routed for cost in costs) else unseen)

    def _show_tools(self) -> None:
        cost = self._servers.current()
        self._tools.set_items(cost.tools if cost else (), "")

    async def _ask(self) -> None:
        await self.fetch()
        costs = self._servers.source.items
        idle = [each.tool for cost in costs for each in cost.tools if each.idle]
        direct = {cost.name for cost in costs if not cost.routed}
        await UnusedDialog(self.window(), self.session, idle, direct).ask()
