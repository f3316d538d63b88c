"""Pictures of every page and the main dialogs, taken of the demo. `scripts/pictures` runs this.

It also prints what `audit` finds in each.
"""

import argparse
import asyncio
import contextlib
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QApplication, QMenu

from hermes_desktop.demo.script import Script
from hermes_desktop.demo.stage import demo_home
from hermes_desktop.gui import display, locking, theme
from hermes_desktop.gui.app import opened
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.desktop import window_state
from hermes_desktop.gui.desktop.leaving import leave
from hermes_desktop.gui.editing import actions
from hermes_desktop.gui.help.actions import open_about
from hermes_desktop.gui.help.manual import Manual
from hermes_desktop.gui.loop import EventLoop
from hermes_desktop.gui.text import render, translate
from hermes_desktop.model.home import Home
from tests.gui.audit import faults
from tests.gui.driver import CTRL, Driver
from tests.support.panel import write_config

PAGES = {
    "Overview": (),
    "Servers": ("Resources", "Prompts", "Calls", "Log", "Permissions", "Settings"),
    "Agents": ("What it sees", "Rules"),
    "Inbox": ("Grants",),
    "Warnings": ("Protection",),
    "Activity": ("Timeline", "Messages", "Context cost"),
    "Secrets": (),
    "Doctor": (),
    "Settings": (),
}
DIALOGS = {"add": Qt.Key.Key_N, "catalogue": Qt.Key.Key_K, "apps": Qt.Key.Key_U}
DIALOGS |= {"search": Qt.Key.Key_P, "import": Qt.Key.Key_I}
SERVER_DIALOGS = {
    "edit": actions.edit_server,
    "duplicate": actions.duplicate,
    "remove": Controller.remove,
    "secret": Controller.set_secret,
    "unlock": locking.unlock,
    "lock": locking.install,
    "about": lambda controller, _: open_about(controller),
    "leave": lambda controller, _: leave(controller),
}
USUAL_SERVERS = {
    "browser-tools": {"command": "npx", "args": ["-y", "@playwright/mcp"]},
    "fetch": {"command": "uvx", "args": ["mcp-server-fetch"]},
    "tracker": {"url": "https://mcp.example.com/mcp", "auth": "oauth"},
}
SETTLE_SECONDS = 1.2


def _framed(picture):
    """So that a white dialog stands out from a white page."""
    with QPainter(picture) as painter:
        painter.setPen(QColor("#999"))
        painter.drawRect(QRectF(QPointF(), picture.deviceIndependentSize()).adjusted(0, 0, -1, -1))
    return picture


class Camera:
    def __init__(self, options):
        self.options = options

    def wants(self, name):
        return not self.options.only or name in self.options.only

    async def take(self, name, widget):
        if self.wants(name):
            await asyncio.sleep(SETTLE_SECONDS)
            path = self.options.folder / f"{name}{self.options.suffix}.png"
            assert _framed(widget.grab()).save(str(path)), path
            for fault in () if isinstance(widget, QMenu) else faults(widget):
                print(f"{path}: {fault}")

    @contextlib.asynccontextmanager
    async def window_on(self, home, **how):
        state = window_state.open_state(home)
        state.setValue("language", self.options.language)
        state.sync()
        async with opened(home, **how) as window:
            window.resize(*self.options.size)
            await window.session.online.wait()
            yield Driver(window)


def _flagged_title(window):
    warnings = window.session.warnings["notes"]
    return render(next(each for each in warnings if each.findings).message).title


async def tour(camera, user):
    window = user.root
    for page, tabs in PAGES.items():
        await user.click(translate(page))
        if page == "Servers":
            window.controller.server_wanted.emit("notes", "search_notes")
        if page == "Agents":
            await user.click_row(translate("Agents"), "Cursor")
        if page == "Warnings":
            await user.click_row(translate("Warnings"), _flagged_title(window))
        await camera.take(page.lower(), window)
        if page == "Settings":
            window.controller.setting_wanted.emit("mcp.desktop.model.model")
            await camera.take("settings-sampling", window)
        for tab in tabs:
            await user.tab(translate(tab))
            await camera.take(f"{page}-{tab}".lower().replace(" ", "-"), window)
    await user.click(translate("Overview"))
    for name, key in DIALOGS.items():
        await user.press(key, CTRL)
        dialog = await user.dialog("")
        if name == "catalogue":
            await dialog.click_row(translate("Offers"), "Filesystem")
        await camera.take(name, dialog.root)
        dialog.root.reject()
        await user.no_dialog()
    for name, flow in SERVER_DIALOGS.items():
        window.controller.start(flow, window.controller, "notes")
        await camera.take(name, (dialog := await user.dialog("")).root)
        dialog.root.reject()
        await user.no_dialog()
    await user.click(translate("Menu"))
    await camera.take("menu", menu := await user.until(QApplication.activePopupWidget))
    menu.close()
    await user.click(translate("Help"))
    await camera.take("help", await user.until(lambda: window.findChild(Manual)))


async def take_all(camera, home, script):
    async with camera.window_on(Home(home.path / "empty"), in_process=True) as user:
        await camera.take("welcome", user.root)
    # Nothing starts before the question is answered, so these need not be installed.
    unstarted = Home(home.path / "unstarted")
    unstarted.path.mkdir()
    write_config(unstarted, USUAL_SERVERS, mcp={"desktop": {"vault": "memory"}})
    async with camera.window_on(unstarted, in_process=True) as user:
        await camera.take("first-run", user.root)
    async with camera.window_on(home, skip_first_run=True) as user:
        await script.play(user.api)
        await tour(camera, user)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("only", nargs="*", help="the names of the pictures; by default, all")
    parser.add_argument("--language", default="en")
    parser.add_argument("--size", nargs=2, type=int, default=(1280, 780))
    parser.add_argument("--suffix", default="")
    options = parser.parse_intermixed_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    app = display.application(may_be_offscreen=False)
    app.setQuitOnLastWindowClosed(False)
    theme.install(app)
    with (
        demo_home() as home,
        contextlib.closing(Script(home)) as script,
        asyncio.Runner(loop_factory=lambda: EventLoop(app)) as runner,
    ):
        runner.run(take_all(Camera(options), home, script))


if __name__ == "__main__":
    main()
