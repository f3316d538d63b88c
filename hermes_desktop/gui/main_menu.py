"""The window's own commands, as its menu and its shortcuts."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.desktop.mac import fill_menu_bar
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.help import actions as helping
from hermes_desktop.gui.icons import icon
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.text import no_mnemonic, tr
from hermes_desktop.gui.widgets.menus import Command, add_command
from hermes_desktop.model.remote import Place
from hermes_desktop.platform.desktop import has_mac_habits

_Flow = Callable[[Controller], Awaitable[object]]


class MainMenu(QMenu):
    def __init__(self, window: QMainWindow, controller: Controller) -> None:
        super().__init__(window)
        self._window, self._controller, self._session = window, controller, controller.session
        self._commands: dict[QAction, Command] = {}
        self._lister = Fetcher(self._session, self._list_profiles, self._session.failed.emit)
        self.aboutToShow.connect(self._prepare)

    def fill(self, pages: Sequence[Command], moving: Sequence[Command], quit: Command) -> None:
        """The last page is Settings."""
        controller = self._controller
        going = self.addMenu(tr("Go to"))
        for page in pages[:-1]:
            self._add(page, going)
        settings = self._add(pages[-1])
        for command in moving:
            self._add(command)
        self.addSeparator()
        self._add_flows(
            (tr("Add a server"), editing.add_server, "add", "Ctrl+N"),
            (tr("Catalogue"), editing.add_from_catalogue, "catalogue", "Ctrl+K"),
            (tr("Import servers"), editing.import_from_apps, "import", "Ctrl+I"),
            (tr("Connect an app"), editing.use_in_another_app, "apps", "Ctrl+U"),
        )
        self._add_changes()
        self._add_flows(
            (tr("Help"), helping.open_manual, "help", "F1"),
            (tr("Copy diagnostics"), helping.copy_diagnostics, "copy", ""),
            (tr("About Hermes Desktop"), helping.open_about, "about", ""),
        )
        self._profiles = self.addMenu(tr("Profile"))
        self._add(Command(tr("Close window"), self._window.close, keys="Ctrl+W"))
        quitting = self._add(quit)
        if has_mac_habits():
            fill_menu_bar(self._window, self, settings, quitting)
        controller.session.changed.connect(self._follow)
        controller.undoing.changed.connect(self._follow)
        self._follow()

    def commands(self) -> list[Command]:
        """Those that can be run now, as they are worded now."""
        usable = (each for each in self._commands.items() if each[0].isEnabled())
        return [each._replace(text=action.text().replace("&&", "&")) for action, each in usable]

    def _add(self, command: Command, menu: QMenu | None = None) -> QAction:
        action = add_command(menu or self, command)
        action.setShortcut(QKeySequence(command.keys))
        self._window.addAction(action)
        self._commands[action] = command
        return action

    def _add_flows(self, *flows: tuple[str, _Flow, str, str]) -> None:
        controller = self._controller
        for text, flow, picture, keys in flows:
            self._add(Command(text, partial(controller.start, flow, controller), picture, keys))
        self.addSeparator()

    def _add_changes(self) -> None:
        controller, start = self._controller, self._controller.start
        self._add(Command(tr("Route all servers"), partial(start, controller.route, None), "route"))
        self._pause = self._add(
            Command("", lambda: controller.set_paused(not self._session.paused), "pause")
        )
        self._undo = self._add(Command("", partial(start, controller.undo), "undo", "Ctrl+Z"))
        self._add(Command(tr("Reload"), controller.reload, "restart", "Ctrl+R"))
        self._add(Command(tr("Open config"), controller.open_config, "file", "Ctrl+O"))
        self.addSeparator()

    def _follow(self) -> None:
        last = self._controller.undoing.change
        undo = tr("Undo: {change}").format(change=last) if last else tr("Undo")
        self._undo.setText(no_mnemonic(undo))
        self._undo.setEnabled(bool(last))
        self._pause.setText(tr("Resume calls") if self._session.paused else tr("Pause all calls"))

    def _prepare(self) -> None:
        """Icons are drawn only now, in the scheme of the moment."""
        for action, command in self._commands.items():
            if command.icon:
                action.setIcon(icon(command.icon))
        self._lister.request()

    async def _list_profiles(self) -> None:
        controller = self._controller
        homes = await controller.profiles()
        self._profiles.clear()
        for name, home in homes.items():
            go = partial(self._go_to, home)
            add_command(self._profiles, Command(name, go, checked=home is controller.home))

    def _go_to(self, home: Place) -> None:
        if home is not self._controller.home:
            self._controller.reopen_wanted.emit(home)
