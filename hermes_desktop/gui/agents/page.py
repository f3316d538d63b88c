"""The list of agents beside the selected one."""

from PySide6.QtCore import Qt

from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui.agents.details import AgentDetails
from hermes_desktop.gui.agents.following import AgentsView
from hermes_desktop.gui.agents.part import Amend
from hermes_desktop.gui.agents.wording import agent_row
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.session import Changes, Work
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.basic import (
    button,
    column,
    holder,
    page_title,
    row,
    rule,
    scrolling,
    side_by_side,
)
from hermes_desktop.gui.widgets.lazy import Lazy
from hermes_desktop.gui.widgets.row_list import RowList


class AgentsPage(AgentsView):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._wanted = ""
        self._list = RowList(tr("Agents"), lambda agent: agent.name, agent_row)
        self._list.placeholder = tr("Loading…")
        self._list.chosen.connect(self._show_chosen)
        self._list.offer(lambda _: self._details.content().commands())
        self._details = Lazy(lambda: AgentDetails(controller, self._edit))
        self._area = scrolling(column(self._details, margins=(22, 18, 22, 0)))
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._area.hide()
        other = button(
            tr("Connect an app"),
            lambda: controller.start(editing.use_in_another_app, controller),
            icon="apps",
        )
        top = row(page_title(tr("Agents")), None, other, margins=(14, 12, 12, 12))
        left = holder(column(top, rule(), self._list, spacing=0))
        left.setMinimumWidth(270)
        panes = side_by_side(left, holder(column(self.problem, self._area)), (332, 780))
        self.setLayout(column(controller.remembered("agents", panes)))
        self.setFocusProxy(self._list)

    def reveal(self, agent: str) -> None:
        """The list may still be on its way."""
        self._wanted = "" if self._list.choose(agent) else agent

    def concerns(self, changes: Changes) -> bool:
        return super().concerns(changes) or changes.agents

    def show_nothing(self) -> None:
        self._list.placeholder = ""
        self._list.set_items(())

    async def fetch(self) -> None:
        agents = await self.agents()
        self._list.placeholder = tr(
            "No agent was found. Route a server for Hermes, or connect another app."
        )
        self._list.set_items(agents)
        self._list.choose(self._wanted)
        self._wanted = ""
        self._show_chosen()

    def _edit(self, name: str, work: Work, amend: Amend) -> None:
        """The switch moves once the edit is made. Counting every agent's tools can take longer."""

        async def edit(api: ControlApi) -> object:
            result = await work(api)
            self.fetcher.abandon()  # Its answer may be from before the edit.
            shown = self._list.source.items
            self._list.set_items([amend(each) if each.name == name else each for each in shown])
            self._show_chosen()
            self.invalidate()
            return result

        self.session.act(edit)

    def _show_chosen(self) -> None:
        if agent := self._list.current():
            self._details.content().present(agent)
        self._area.setVisible(agent is not None)
