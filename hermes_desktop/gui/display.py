"""Starting Qt, with a clear message where it would abort."""

import os
import sys

from PySide6.QtCore import QEvent, QMessageLogContext, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.platform.display import has_display


class Application(QApplication):
    quit_wanted = Signal()
    """By the system, as from the Dock. Qt's own answer would stop the loop before the clean-up."""

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Quit:
            self.quit_wanted.emit()
            return True
        return super().event(event)


def application(*, may_be_offscreen: bool) -> QApplication:
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    arguments = ["hermes-desktop"]
    if not has_display():
        if not may_be_offscreen:
            raise PanelError(
                say(
                    "There is no display to open the window on",
                    "Run this on a desktop, or use a command such as `hermes-desktop list`.",
                )
            )
        arguments += ["-platform", "offscreen"]
    return _start(arguments)


def _start(arguments: list[str]) -> QApplication:
    heard: list[str] = []

    def listen(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
        if kind is not QtMsgType.QtFatalMsg:
            heard.append(text)
            return
        problem = say(
            "The window could not be opened",
            "Check that the display can be reached, and that Qt's system libraries are installed.",
            detail="\n".join(heard),
        )
        print(problem.text, file=sys.stderr, flush=True)
        os._exit(1)  # Qt aborts as soon as this handler returns.

    qInstallMessageHandler(listen)
    try:
        app = Application(arguments)
    finally:
        qInstallMessageHandler(None)
    for line in heard:
        print(line, file=sys.stderr)
    return app
