"""Saving a picture of the window once it has settled."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from hermes_desktop.control.api import ControlApi
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.window import MainWindow
from hermes_desktop.model.messages import PanelError, say

_SETTLE_SECONDS = 0.4


async def take_screenshot(
    window: MainWindow, path: Path, script: Callable[[ControlApi], Awaitable[None]] | None
) -> None:
    session = window.session
    await _first_connection(session)
    await session.api.look(wait=True)
    if script:
        await script(session.api)
    await asyncio.sleep(_SETTLE_SECONDS)  # Pushed updates trail the replies.
    if names := [server.name for server in session.ordered_servers()]:
        server = max(names, key=lambda name: len(session.warnings.get(name, ())))
        flagged = (tool.name for tool in session.tools.get(server, ()) if tool.flagged)
        window.controller.server_wanted.emit(server, next(flagged, ""))
    await asyncio.sleep(_SETTLE_SECONDS)  # The tool's details are fetched, then laid out.
    if not window.grab().save(str(path), "PNG"):
        raise PanelError(
            say("{path} could not be written", "Name a file in a folder that exists.", path=path)
        )


async def _first_connection(session: Session) -> None:
    changed = asyncio.Event()
    session.changed.connect(lambda _: changed.set())
    while not session.online.is_set():
        if session.link_problem:
            raise PanelError(session.link_problem)
        await changed.wait()
        changed.clear()
