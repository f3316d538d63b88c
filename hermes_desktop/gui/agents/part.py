"""The base of the tabs that show the selected agent."""

from collections.abc import Callable

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import Fetcher, LiveWidget
from hermes_desktop.gui.session import Changes, Work
from hermes_desktop.model.agents import AgentSummary

Amend = Callable[[AgentSummary], AgentSummary]
EditAgent = Callable[[str, Work, Amend], None]
"""Takes the agent's name, the request, and what its success means for the agent's summary."""


class AgentPart(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self.controller = controller
        self.agent = AgentSummary("", "")
        self.fetcher = Fetcher(self.session, self.fetch, self.session.failed.emit)

    def select(self, agent: AgentSummary) -> None:
        before, self.agent = self.agent, agent
        if before.name != agent.name:
            self.fetcher.abandon()
            self.forget()
        if (before.name, before.servers) != (agent.name, agent.servers):
            self.invalidate()

    def forget(self) -> None:
        """Drop the rows of the agent selected before, so that no switch acts on the wrong one."""

    async def fetch(self) -> None:
        raise NotImplementedError

    def concerns(self, changes: Changes) -> bool:
        return changes.agents

    def refresh(self) -> None:
        if self.agent.name:
            self.fetcher.request()
