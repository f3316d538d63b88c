"""Starting the window, and ending it cleanly."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtGui import QIcon

from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui import display, theme
from hermes_desktop.gui.desktop.single import claim
from hermes_desktop.gui.desktop.tray import Tray
from hermes_desktop.gui.link import ServiceLink
from hermes_desktop.gui.loop import EventLoop
from hermes_desktop.gui.notify import Notifier
from hermes_desktop.gui.screenshot import take_screenshot
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import use_language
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
        if screenshot is None:
            await _windows(home, in_process, skip_first_run, on_ready)
            return 0
        async with opened(home, in_process=in_process, skip_first_run=True) as window:
            work = take_screenshot(window, screenshot, on_ready)
            return 0 if await _until_told_to_stop(window, work) else 1

    try:
        app = display.application(may_be_offscreen=screenshot is not None)
        app.setApplicationName("Hermes Desktop")
        app.setWindowIcon(QIcon(str(resource("icons", "hermes-desktop.svg"))))
        app.setDesktopFileName("hermes-desktop")
        # Cleaning up needs the loop, so the loop must outlive the window.
        app.setQuitOnLastWindowClosed(False)
        theme.install(app)
        with asyncio.Runner(loop_factory=lambda: EventLoop(app)) as runner:
            return runner.run(main())
    except PanelError as error:
        print(error.message.text, file=sys.stderr)
        return 1


async def _windows(home: Home, in_process: bool, skip: bool, script: Script | None) -> None:
    """One window after another: a change of profile or language builds it afresh."""
    shown: list[MainWindow] = []
    wanted: list[Home] = []

    def reopen(other: Home) -> None:
        with claim(other, lambda: None) as free:
            if free or other is home:
                _carry_over(shown[0].state, other)
                wanted[:] = [other]
                shown[0].quit()

    while True:
        with claim(home, lambda: shown[0].come_forward() if shown else None) as free:
            if not free:
                print("The window for this home is already open.", file=sys.stderr)
                return
            async with opened(home, in_process=in_process, skip_first_run=skip) as window:
                shown.append(window)
                window.flows.reopen_wanted.connect(reopen)
                await _until_told_to_stop(window, _stay(window, script))
                shown.clear()
        if not wanted:
            return
        home, script = wanted.pop(), None


def _carry_over(state: QSettings, home: Home) -> None:
    """Another profile's window looks like the one that it replaces, until told otherwise."""
    other = _window_state(home)
    for key in ("theme", "language", "notifications", "geometry"):
        if state.contains(key) and not other.contains(key):
            other.setValue(key, state.value(key))
    other.sync()


@contextlib.asynccontextmanager
async def opened(
    home: Home, *, in_process: bool = False, skip_first_run: bool = False
) -> AsyncIterator[MainWindow]:
    link = ServiceLink(home, in_process=in_process)
    session = Session(link.connect, skip_first_run=skip_first_run)
    state = _window_state(home)
    theme.choose(str(state.value("theme", "")))
    use_language(str(state.value("language", "")))
    window = MainWindow(session, state, home)
    window.show()
    session.start(after=window.painted)
    try:
        yield window
    finally:
        window.quit()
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


async def _stay(window: MainWindow, script: Script | None) -> None:
    session = window.session
    notifier = Notifier(session, window.state, window)
    await session.online.wait()  # The tray can wait until the window has something to show.
    tray = notifier.tray = Tray(window.flows, window.come_forward, window.quit)
    window.has_tray_icon = True
    if script:
        session.act(script)
    try:
        await asyncio.Event().wait()
    finally:
        tray.hide()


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
