"""The main window's frame. It is shown before its contents are loaded, so it imports little."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QSystemTrayIcon

from hermes_desktop.gui.widgets.focus import move_focus
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message

if TYPE_CHECKING:
    from hermes_desktop.gui.controller import Controller
    from hermes_desktop.gui.dialogs.base import Dialog
    from hermes_desktop.gui.session import Session
    from hermes_desktop.gui.widgets.banner import Step

_FRAME = QSize(16, 48)
"""Room for the title bar and borders, whose size is unknown until the window is shown."""


class MainWindow(QMainWindow):
    closed = Signal()
    controller: "Controller"
    """Its `Workspace` sets this."""

    def __init__(self, state: QSettings) -> None:
        super().__init__()
        self.state = state
        self.has_tray_icon = False
        self.setWindowTitle("Hermes Desktop")
        self.resize(1280, 780)
        if QGuiApplication.platformName() != "offscreen":  # Its screen is made up.
            self.resize(self.size().boundedTo(self.screen().availableSize() - _FRAME))
        if isinstance(geometry := state.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

    @property
    def session(self) -> "Session":
        return self.controller.session

    def steps_for(self, problem: Message, dialog: "Dialog | None" = None) -> "tuple[Step, ...]":
        return self.controller.vault_steps(dialog) if problem.code is Code.VAULT else ()

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def quit(self) -> None:
        self.state.setValue("geometry", self.saveGeometry())
        self.hide()
        self.closed.emit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.has_tray_icon and QSystemTrayIcon.isSystemTrayAvailable():
            self.state.setValue("geometry", self.saveGeometry())
        else:
            self.quit()
