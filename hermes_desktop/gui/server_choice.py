"""The filter that picks one server, or all."""

from collections.abc import Callable

from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.choice import Choice


class ServerChoice(Choice):
    """Its value is a server's name, or "" for all."""

    def __init__(self, session: Session, on_pick: Callable[[], object]) -> None:
        super().__init__(tr("Server"), {}, on_pick)
        self._session = session
        self.refresh()

    def refresh(self) -> None:
        names = {each.name: each.name for each in self._session.ordered_servers()}
        self.offer({"": tr("All servers")} | names)
