"""A server's log, as it grows."""

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.server_widget import ServerPart
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr, visible
from hermes_desktop.gui.widgets.basic import column
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.views import ServerView

_MOST_LINES = 2000


class LogTab(ServerPart):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(controller, name)
        self._cursor = 0
        self._fetcher = Fetcher(self.session, self._fetch, self.session.failed.emit)
        self._view = CodeView(tr("Log"))
        self._view.setMaximumBlockCount(_MOST_LINES)
        self._view.setPlaceholderText(tr("Nothing has been logged."))
        self.setLayout(column(self._view, margins=(0, 12, 0, 12)))

    def forget(self) -> None:
        self._cursor = 0
        self._view.clear()

    def concerns(self, changes: Changes) -> bool:
        if changes.link and self.session.online.is_set():
            self.forget()  # A new service counts its lines afresh.
        return self.name in changes.logged

    def present(self, server: ServerView) -> None:
        self._fetcher.request()

    async def _fetch(self) -> None:
        name, cursor = self.name, self._cursor
        page = await self.session.api.logs(name, cursor)
        if (name, cursor) == (self.name, self._cursor) and page.lines:
            self._cursor = page.cursor
            lines = (visible(line, 2000) for line in page.lines[-_MOST_LINES:])
            self._view.appendPlainText("\n".join(lines))
