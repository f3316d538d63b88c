"""The first moments of a launch. Nothing here may load asyncio or the control API."""

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from hermes_desktop.gui import display, theme
from hermes_desktop.gui.desktop import window_state
from hermes_desktop.gui.last_seen import LastSeen
from hermes_desktop.gui.window import MainWindow
from hermes_desktop.model.home import Home
from hermes_desktop.model.remote import Place
from hermes_desktop.model.resources import resource
from hermes_desktop.platform.desktop import introduce_app

_LONGEST_WAIT_MS = 200
"""A window that opens minimised is never painted."""


def start_qt(*, may_be_offscreen: bool = False) -> QApplication:
    introduce_app()
    app = display.application(may_be_offscreen=may_be_offscreen)
    app.setApplicationName("Hermes Desktop")
    app.setWindowIcon(QIcon(str(resource("icons", "hermes-desktop.svg"))))
    app.setDesktopFileName("hermes-desktop")
    # Cleaning up needs the loop, so the loop must outlive the window.
    app.setQuitOnLastWindowClosed(False)
    theme.install(app)
    return app


def empty_window(home: Place) -> MainWindow:
    state = window_state.open_state(home)
    theme.choose(str(state.value("theme", "")))
    return MainWindow(state)


def show_last_seen(home: Home) -> MainWindow | None:
    """None if this home's window is open already, or has shown no servers."""
    if not (last_seen := LastSeen(window_state.open_state(home))).rows:
        return None
    if not (lock := window_state.window_lock(home)).tryLock(0):
        return None
    lock.unlock()
    window, waiting = empty_window(home), QEventLoop()
    window.setCentralWidget(last_seen)
    last_seen.painted.connect(waiting.quit)
    QTimer.singleShot(_LONGEST_WAIT_MS, waiting, waiting.quit)
    window.show()
    waiting.exec()  # There is no asyncio loop yet that this could upset.
    return window
