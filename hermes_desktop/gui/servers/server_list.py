"""The list of servers, with its search."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.server_status import is_counting_down, server_row
from hermes_desktop.gui.servers.commands import server_commands, switch_servers
from hermes_desktop.gui.servers.tools_tab import searchable
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.arranger import Arranger
from hermes_desktop.gui.widgets.basic import button, column, row, rule, search_box
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.needs import in_trouble
from hermes_desktop.model.views import ServerView, State


def _orders() -> dict[str, Callable[[ServerView], object]]:
    return {
        tr("By name"): lambda server: server.name.casefold(),
        tr("By state"): lambda server: (not in_trouble(server), not server.enabled, server.state),
        tr("By context cost"): lambda server: -server.token_cost,
    }


class ServerList(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self.search = search_box(tr("Search servers and tools"), self._filter)
        self.search.setPlaceholderText(tr("Search"))
        self.view = RowList(tr("Servers"), lambda server: server.name, self._present)
        self.view.switched.connect(lambda server, on: switch_servers(self.session, [server], on))
        self.view.several_switched.connect(partial(switch_servers, self.session))
        self.view.offer(partial(server_commands, controller), several=True)
        self._arranger = Arranger[ServerView](
            tr("Filter and sort the servers"), self.view, self._filters(), _orders()
        )
        self._arranger.changed.connect(self.refresh)
        self.view.actioned.connect(lambda server: controller.start(controller.sign_in, server.name))
        self.view.verticalScrollBar().valueChanged.connect(self._watch_countdowns)
        self.search.returnPressed.connect(lambda: self.view.setFocus(Qt.FocusReason.TabFocusReason))
        adder = button(
            tr("Add"), lambda: controller.start(editing.add_server, controller), "primary", "add"
        )
        top = row(self.search, self._arranger, adder, spacing=6, margins=(12, 12, 12, 12))
        self.setLayout(column(top, self._arranger.reminder, rule(), self.view, spacing=0))
        self.setMinimumWidth(270)
        self._tool_words: dict[str, str] = {}
        self._filter_stale = False

    @property
    def query(self) -> str:
        return self.search.text().strip().casefold()

    def show_all(self) -> None:
        self.search.clear()
        self._arranger.reset()
        self.refresh()

    def _filters(self) -> dict[str, Callable[[ServerView], object]]:
        return {
            tr("Connected"): lambda server: server.state is State.CONNECTED,
            tr("In trouble"): in_trouble,
            tr("With warnings"): lambda server: self.session.open_warnings(server.name),
            tr("Switched off"): lambda server: not server.enabled,
            tr("Routed"): lambda server: server.routed,
            tr("Direct"): lambda server: not server.routed,
        }

    def concerns(self, changes: Changes) -> bool:
        for server in changes.tools:
            self._tool_words.pop(server, None)
        self._filter_stale |= bool(changes.tools and self.query)
        return bool(changes.order or changes.servers or changes.warnings or self._filter_stale)

    def refresh(self) -> None:
        self.view.placeholder = tr("No server or tool matches.") if self.session.panel else ""
        self.view.set_items(self._arranger.arranged(self.session.ordered_servers()))
        if self._filter_stale:
            self._filter()
        self._watch_countdowns()

    def _watch_countdowns(self) -> None:
        view = self.view
        counting = (each for each in view.source.items if is_counting_down(each))
        areas = (view.visualRect(view.index_of(each.name)) for each in counting)
        self.count_down(any(area.intersects(view.viewport().rect()) for area in areas))

    def _filter(self) -> None:
        query, self._filter_stale = self.query, False
        self.view.set_filter(
            lambda server: query in server.name.casefold() or query in self._words(server.name)
        )
        self._watch_countdowns()

    def _words(self, server: str) -> str:
        if server not in self._tool_words:
            tools = self.session.tools.get(server, ())
            self._tool_words[server] = "\n".join(searchable(tool) for tool in tools)
        return self._tool_words[server]

    def _present(self, server: ServerView) -> Row:
        return server_row(server, self.session.open_warnings(server.name))
