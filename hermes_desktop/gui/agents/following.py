"""What the views of all agents share."""

from PySide6.QtGui import QShowEvent

from hermes_desktop.gui.activity.base import RecordView
from hermes_desktop.gui.controller import Controller
from hermes_desktop.model.agents import AgentSummary


class AgentsView(RecordView):
    """Other apps' files are read again only when it is shown, or has changed one of them."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._look_for_apps = True
        controller.apps_changed.connect(self._look_again)

    async def agents(self) -> list[AgentSummary]:
        look, self._look_for_apps = self._look_for_apps, False
        return await self.session.api.agents(look)

    def showEvent(self, event: QShowEvent) -> None:
        self._look_again()

    def _look_again(self) -> None:
        self._look_for_apps = True
        self.invalidate()
