"""Keeps the picture of agents and servers up to date."""

from PySide6.QtCore import QTimer

from hermes_desktop.gui.agents.following import AgentsView
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.overview.diagram import ROWS, Diagram
from hermes_desktop.gui.overview.wiring import wiring
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.widgets.basic import column
from hermes_desktop.model.activity import CallQuery
from hermes_desktop.model.agents import AgentSummary

_GLOW_MS = 2000
"""Most calls end too soon to be seen in flight, so their line stays lit this long."""


def _last_call(agents: list[AgentSummary]) -> float:
    return max((each.last_call or 0 for each in agents), default=0)


class Reach(AgentsView):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._diagram = Diagram(controller)
        self._agents: list[AgentSummary] | None = None
        self._just_called: set[tuple[str, str]] = set()
        self._glow = QTimer(self, singleShot=True, interval=_GLOW_MS)
        self._glow.timeout.connect(self._fade)
        self.setLayout(column(self._diagram, self.problem))

    def follows(self, changes: Changes) -> bool:
        return bool(changes.agents or changes.servers) or super().follows(changes)

    def concerns(self, changes: Changes) -> bool:
        if self.isVisible() and (changes.calls or changes.servers):
            self._draw()
        return super().concerns(changes)

    async def fetch(self) -> None:
        before, self._agents = self._agents, await self.agents()
        self._draw()
        # By the service's clock, which may be another machine's.
        since, newest = _last_call(before or []), _last_call(self._agents)
        if before is not None and newest > since:
            query = CallQuery(since=max(since + 1e-6, newest - _GLOW_MS / 1000), limit=100)
            self._just_called = {(c.client, c.server) for c in await self.session.api.calls(query)}
            self._glow.start()
            self._draw()

    def _fade(self) -> None:
        self._just_called = set()
        self._draw()

    def _draw(self) -> None:
        if self._agents is not None:
            calling = self._just_called | {(c.agent, c.server) for c in self.session.calls}
            self._diagram.set(wiring(self._agents, self.session.ordered_servers(), calling, ROWS))
