"""A server's tools, each with its switch."""

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.server_widget import ServerPart
from hermes_desktop.gui.servers.tool_details import ToolDetails
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.tool_row import tool_row
from hermes_desktop.gui.widgets import basic
from hermes_desktop.gui.widgets.basic import button, column, holder, row, rule, search_box
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.model.views import ServerView, State, ToolView


def searchable(tool: ToolView) -> str:
    return f"{tool.name}\n{tool.description}".casefold()


def _key(tool: ToolView) -> str:
    """A server's own tool may have a helper's name."""
    return f"{tool.server}\n{tool.helper}\n{tool.name}"


class ToolsTab(ServerPart):
    def __init__(self, controller: Controller, name: str) -> None:
        super().__init__(controller, name)
        self.search = search_box(tr("Search tools"), self._filter)
        self.view = RowList(tr("Tools"), _key, tool_row)
        self._details = ToolDetails(controller)
        self._all_on = button(tr("All on"), lambda: self._switch_shown(True), "quiet")
        self._all_off = button(tr("All off"), lambda: self._switch_shown(False), "quiet")
        self.view.switched.connect(lambda tool, on: self._switch([tool], on))
        self.view.chosen.connect(self._show_details)
        top = row(self.search, 4, self._all_on, self._all_off, spacing=0, margins=(0, 8, 8, 8))
        left = holder(column(top, rule(), self.view, spacing=0))
        left.setMinimumWidth(240)
        panes = basic.side_by_side(left, self._details, (300, 435))
        self.setLayout(column(controller.remembered("tools", panes)))

    def choose(self, name: str) -> None:
        self.search.clear()
        self.refresh()
        for tool in self.view.source.items:
            if tool.name == name:
                self.view.choose(_key(tool))
                return

    def forget(self) -> None:
        self.view.set_items(())
        self.search.clear()

    def concerns(self, changes: Changes) -> bool:
        return self.name in changes.tools | changes.servers | changes.warnings

    def present(self, server: ServerView) -> None:
        self.view.set_items(self.session.tools.get(self.name, ()))
        if self.view.source.items:
            self.view.placeholder = tr("No tool matches.")
        elif server.state is State.CONNECTED:
            self.view.placeholder = tr("This server has no tools.")
        else:
            self.view.placeholder = tr("Tools appear once the server is connected.")
        self._show_details()

    def _show_details(self) -> None:
        tool = self.view.current()
        self._details.present(tool)
        for each in (self._all_on, self._all_off):
            each.setEnabled(tool is not None)

    def _filter(self) -> None:
        query = self.search.text().strip().casefold()
        self.view.set_filter(lambda tool: not query or query in searchable(tool))

    def _switch_shown(self, on: bool) -> None:
        self._switch([tool for tool in self.view.rows.shown() if tool.switched_on != on], on)

    def _switch(self, tools: list[ToolView], on: bool) -> None:
        server, names = self.name, [tool.name for tool in tools]
        if names:
            self.session.act(lambda api: api.set_tools_enabled(server, names, on))
