"""Starting the window, and ending it cleanly."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

import qasync
from PySide6.QtCore import QSettings
from PySide6.QtGui import QIcon

from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui import display, theme
from hermes_desktop.gui.link import ServiceLink
from hermes_desktop.gui.notify import Notifier
from hermes_desktop.gui.screenshot import take_screenshot
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.window import MainWindow
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.resources import resource

Script = Callable[[ControlApi], Awaitable[None]]


def run(
    home: Home,
    *,
    in_process: bool = False,
    screenshot: Path | None = None,
    skip_first_run: bool = False,
    on_ready: Script | None = None,
) -> int:
    """Show the window until it is closed, or until its screenshot is saved."""

    async def main() -> int:
        skip = skip_first_run or screenshot is not None
        async with opened(home, in_process=in_process, skip_first_run=skip) as window:
            if screenshot:
                work = take_screenshot(window, screenshot, on_ready)
                return 0 if await _until_told_to_stop(window, work) else 1
            Notifier(window.session, window.state, window)
            await _until_told_to_stop(window, _stay(window.session, on_ready))
            return 0

    try:
        app = display.application(may_be_offscreen=screenshot is not None)
        app.setApplicationName("Hermes Desktop")
        app.setWindowIcon(QIcon(str(resource("icons", "app.svg"))))
        # Cleaning up needs the loop, so the loop must outlive the window.
        app.setQuitOnLastWindowClosed(False)
        theme.install(app)
        with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
            return runner.run(main())
    except PanelError as error:
        print(error.message.text, file=sys.stderr)
        return 1


@contextlib.asynccontextmanager
async def opened(
    home: Home, *, in_process: bool = False, skip_first_run: bool = False
) -> AsyncIterator[MainWindow]:
    link = ServiceLink(home, in_process=in_process)
    session = Session(link.connect, skip_first_run=skip_first_run)
    state = _window_state(home)
    window = MainWindow(session, state)
    window.show()
    session.start(after=window.painted)
    try:
        yield window
    finally:
        window.close()
        await session.close()
        await link.close()
        state.sync()
        window.deleteLater()


def _window_state(home: Home) -> QSettings:
    with contextlib.suppress(OSError):  # The service reports a home that cannot be written.
        home.private_folder()
    state = QSettings(str(home.data / "window.ini"), QSettings.Format.IniFormat)
    state.setValue("format", 1)
    return state


async def _stay(session: Session, script: Script | None) -> None:
    if script:
        await session.online.wait()
        session.act(script)
    await asyncio.Event().wait()


async def _until_told_to_stop(window: MainWindow, work: Coroutine[Any, Any, None]) -> bool:
    """Whether `work` finished before the window was closed or a signal came."""
    problems: list[PanelError] = []

    async def guarded() -> None:
        try:
            await work
        except PanelError as error:
            problems.append(error)

    task = window.session.tasks.spawn(guarded(), "window")
    window.closed.connect(task.cancel)
    for number in (signal.SIGINT, signal.SIGTERM):
        with contextlib.suppress(NotImplementedError):  # Windows has no such handlers.
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    await asyncio.wait([task])
    if problems:
        raise problems[0]
    return not task.cancelled() and task.exception() is None
