"""Starting the window, and ending it cleanly."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from hermes_desktop.control.api import ControlApi
from hermes_desktop.control.client import Client
from hermes_desktop.gui import display, last_seen
from hermes_desktop.gui.desktop import window_state
from hermes_desktop.gui.desktop.hosts import Hosts
from hermes_desktop.gui.desktop.mac import Dock
from hermes_desktop.gui.desktop.single_instance import claim
from hermes_desktop.gui.desktop.tray import Tray
from hermes_desktop.gui.loop import EventLoop
from hermes_desktop.gui.notify import Notifier
from hermes_desktop.gui.opening import empty_window
from hermes_desktop.gui.screenshot import take_screenshot
from hermes_desktop.gui.server_status import health_run
from hermes_desktop.gui.service_connector import Connector, ServiceConnector
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import one_line, tr, use_language
from hermes_desktop.gui.window import MainWindow
from hermes_desktop.gui.workspace import Workspace
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.remote import Place, Remote
from hermes_desktop.model.views import Update
from hermes_desktop.platform.desktop import has_mac_habits

Script = Callable[[ControlApi], Awaitable[None]]
_LONGEST_LAST_SEEN_MS = 3000


def run(
    app: QApplication,
    home: Place,
    *,
    early: MainWindow | None = None,
    in_process: bool = False,
    screenshot: Path | None = None,
    skip_first_run: bool = False,
    on_ready: Script | None = None,
    sample_hosts: tuple[Remote, ...] = (),
) -> int:
    """Show the window until it is closed, or until its screenshot is saved.

    `early` is a window that `opening` has put on the screen already.
    """

    async def main() -> int:
        if early and not early.isVisible():  # It was closed while this was loading.
            return 0
        hosts = Hosts(home if isinstance(home, Home) else None, sample_hosts)
        if screenshot is None:
            await _windows(home, in_process, skip_first_run, on_ready, hosts, early)
            return 0
        async with opened(home, hosts, in_process=in_process, skip_first_run=True) as window:
            work = take_screenshot(window, screenshot, on_ready)
            return 0 if await _until_told_to_stop(window, work) else 1

    try:
        with asyncio.Runner(loop_factory=lambda: EventLoop(app)) as runner:
            return runner.run(main())
    except PanelError as error:
        print(error.message.text, file=sys.stderr)
        return 1


async def _windows(
    home: Place,
    in_process: bool,
    skip: bool,
    script: Script | None,
    hosts: Hosts | None = None,
    early: MainWindow | None = None,
) -> None:
    """One window after another: a change of machine, profile or language builds it afresh."""
    shown: list[MainWindow] = []
    wanted: list[Place] = []
    old_state: dict[Place, str] = {}

    def reopen(other: Place) -> None:
        with claim(other, lambda: None) as free:
            if free or window_state.state_file(other) == window_state.state_file(home):
                window_state.copy_looks(shown[0].state, other)
                wanted[:] = [other]
                shown[0].quit()

    async def adopt_old_state(api: ControlApi) -> None:
        if window_state.has_adopted(home) or home in old_state:
            return
        old_state[home] = await api.old_window_state()
        if not old_state[home]:
            window_state.adopt(home, "")
            return
        wanted[:] = [home]
        shown[0].quit()
        await asyncio.Event().wait()  # This window must not notify of what the old one has told.

    while True:
        with claim(home, lambda: shown[0].come_forward() if shown else None) as free:
            if not free:
                print("The window for this home is already open.", file=sys.stderr)
                return
            async with opened(
                home,
                hosts,
                in_process=in_process,
                skip_first_run=skip,
                on_connect=adopt_old_state,
                early=early,
            ) as window:
                shown.append(window)
                window.controller.reopen_wanted.connect(reopen)
                await _until_told_to_stop(window, _stay(window, script))
                shown.clear()
        if old_state.get(home):  # Only now, since a closing window saves its own size.
            window_state.adopt(home, old_state[home])
            old_state[home] = ""
        if not wanted:
            return
        home, script, early = wanted.pop(), None, None


@contextlib.asynccontextmanager
async def opened(
    home: Place,
    hosts: Hosts | None = None,
    *,
    in_process: bool = False,
    skip_first_run: bool = False,
    on_connect: Script | None = None,
    early: MainWindow | None = None,
) -> AsyncIterator[MainWindow]:
    link: Connector
    if isinstance(home, Home):
        link = ServiceConnector(home, in_process=in_process)
    else:
        from hermes_desktop.gui.remote_connector import RemoteConnector

        link = RemoteConnector(home, lambda: window)

    async def connect(on_update: Callable[[Update], None], restart: bool) -> Client:
        async with contextlib.AsyncExitStack() as on_failure:
            client = await on_failure.enter_async_context(await link.connect(on_update, restart))
            if on_connect:
                await on_connect(client.api)
            on_failure.pop_all()
        return client

    host = home.destination if isinstance(home, Remote) else ""
    session = Session(connect, skip_first_run=skip_first_run, host=host)
    window = early or empty_window(home)
    use_language(str(window.state.value("language", "")))
    workspace = Workspace(window, session, home, hosts or Hosts())
    if early:
        session.changed.connect(lambda _: workspace.take_over())
        QTimer.singleShot(_LONGEST_LAST_SEEN_MS, workspace, workspace.take_over)
    else:
        workspace.take_over()
        window.show()
    session.start(after=None if early else workspace.painted)
    try:
        yield window
    finally:
        window.quit()
        if session.panel and not host:
            _remember_servers(window)
        await session.close()
        await link.close()
        window.state.sync()
        window.deleteLater()


def _remember_servers(window: MainWindow) -> None:
    servers = window.session.ordered_servers()
    rows = [(one_line(each.name), health_run(each).text) for each in servers]
    last_seen.remember(window.state, tr("As last seen. Connecting…"), rows)


async def _stay(window: MainWindow, script: Script | None) -> None:
    session = window.session
    notifier = Notifier(session, window.state, window)
    await session.online.wait()  # The tray can wait until the window has something to show.
    tray = notifier.tray = Tray(window.controller, window.come_forward, window.quit)
    window.has_tray_icon = True
    if has_mac_habits():
        Dock(window, window.come_forward)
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
    if isinstance(app := display.Application.instance(), display.Application):
        app.quit_wanted.connect(window.quit)
    for number in (signal.SIGINT, signal.SIGTERM):
        with contextlib.suppress(NotImplementedError):  # Windows has no such handlers.
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    await asyncio.wait([task])
    if problems:
        raise problems[0]
    return not task.cancelled() and task.exception() is None
