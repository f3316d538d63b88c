"""The base of everything that shows the selected server."""

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.session import Changes
from hermes_desktop.model.views import ServerView


class ServerPart(LiveWidget):
    def __init__(self, controller: Controller, name: str = "") -> None:
        super().__init__(controller.session)
        self.controller = controller
        self.name = name

    def select(self, name: str) -> None:
        if name != self.name:
            self.name = name
            self.forget()
            self.invalidate()

    def forget(self) -> None:
        """Drop whatever belonged to the server selected before."""

    def present(self, server: ServerView) -> None:
        raise NotImplementedError

    def concerns(self, changes: Changes) -> bool:
        return self.name in changes.servers

    def refresh(self) -> None:
        if server := self.session.servers.get(self.name):
            self.present(server)
        else:
            self.count_down(False)
