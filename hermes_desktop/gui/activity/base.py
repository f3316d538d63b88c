"""What the views of the activity record share."""

from PySide6.QtCore import QTimer

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import Fetcher, LiveWidget
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.banner import Banner, Notice, Step
from hermes_desktop.model.messages import Message

_CALM_MS = 400


class RecordView(LiveWidget):
    """Fetches again when something happened, but not for each call of a busy agent."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self.controller = controller
        self.problem = Banner()
        self.fetcher = Fetcher(self.session, self._fetch, self._failed)
        self._calm = QTimer(self, singleShot=True, interval=_CALM_MS)
        self._calm.timeout.connect(self.invalidate)
        controller.activity_cleared.connect(self.invalidate)

    async def fetch(self) -> None:
        raise NotImplementedError

    def show_nothing(self) -> None:
        """Drop the rows, and the word that they are loading."""

    def follows(self, changes: Changes) -> bool:
        return bool(changes.active or changes.order)

    def concerns(self, changes: Changes) -> bool:
        if not self.follows(changes):
            return False
        if self.isVisible() and not self._calm.isActive():
            self._calm.start()
        return not self.isVisible()

    def refresh(self) -> None:
        self.fetcher.request()

    async def _fetch(self) -> None:
        await self.fetch()
        self.problem.set(None)

    def _failed(self, problem: Message) -> None:
        self.show_nothing()
        self.problem.set(Notice.of(problem).offering(Step(tr("Retry"), self.invalidate)))
