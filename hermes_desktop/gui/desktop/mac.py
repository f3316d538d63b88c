"""What people expect of a window on macOS: the menu bar, and the Dock."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from hermes_desktop.gui.text import tr


def fill_menu_bar(window: QMainWindow, menu: QMenu, settings: QAction, quit: QAction) -> None:
    """Qt moves these two into the app's own menu. Left to itself, it guesses from English."""
    for action in menu.actions():
        action.setMenuRole(QAction.MenuRole.NoRole)
    settings.setMenuRole(QAction.MenuRole.PreferencesRole)
    settings.setShortcuts([QKeySequence("Ctrl+,"), *settings.shortcuts()])
    quit.setMenuRole(QAction.MenuRole.QuitRole)
    menu.setTitle(tr("Menu"))
    window.menuBar().addMenu(menu)


class Dock(QObject):
    """Qt reports a click on the Dock's icon only as the app becoming active."""

    def __init__(self, window: QMainWindow, show: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._show = window, show
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._state_changed)

    def _state_changed(self, state: Qt.ApplicationState) -> None:
        if state is Qt.ApplicationState.ApplicationActive and not self._window.isVisible():
            self._show()
