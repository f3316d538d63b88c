"""The window: launching, staying smooth under load, and resting."""

import asyncio
import gc
import operator
import os
import statistics
import subprocess
import sys
import time

import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

from hermes_desktop.__main__ import GC_THRESHOLD
from hermes_desktop.gui import theme
from hermes_desktop.gui.desktop import window_state
from hermes_desktop.gui.loop import EventLoop
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.table import Table
from tests.bench.harness import compare, npm_servers, pss, scratch_home, service_of
from tests.gui.driver import window_on
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import filesystem, puppet

_BARE = """
import os
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow
class Label(QLabel):
    def paintEvent(self, event):
        super().paintEvent(event)
        os._exit(0)
app, window = QApplication([]), QMainWindow()
window.setCentralWidget(Label("Hello"))
window.resize(1280, 780)
window.show()
app.exec()
"""
# The real entry point, ended by the first paint of what is named, if that shows every server.
_OURS = """
import os, sys
from hermes_desktop.__main__ import main
from hermes_desktop.gui.{module} import {widget} as Widget
paint = Widget.paintEvent
def painted(self, event):
    paint(self, event)
    if {shown}:
        os._exit(0)
Widget.paintEvent = painted
main()
sys.exit(1)
"""
_HAS_ROWS = "self.model().rowCount() == 8"
_FIRST_PAINTS = {
    "the list as last seen": ("servers", 2, "last_seen", "LastSeen", "len(self.rows) == 8"),
    "the live list": ("servers", None, "widgets.row_list", "RowList", _HAS_ROWS),
    "the live Overview": ("overview", None, "widgets.table", "Table", _HAS_ROWS),
}


def seconds_to_exit(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", *arguments], check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def open_on(page, place):
    state = window_state.open_state(place)
    state.setValue("page", page)
    state.sync()


def launching(home):
    for what, (page, goal, module, widget, shown) in _FIRST_PAINTS.items():
        open_on(page, home)
        program = _OURS.format(module=module, widget=widget, shown=shown)
        for state, command in (("running", "start"), ("stopped", "stop")):
            turns = []  # So that the machine's wandering speed falls on both alike.
            for _ in range(11):
                cli(home, "service", command)
                ours = seconds_to_exit(program, *home.arguments)
                cli(home, "list", "--wait")  # What it set going must not slow the baseline.
                turns.append((ours, seconds_to_exit(_BARE)))
            work = f"Launch to {what}, against a bare window: service {state}"
            compare(work, *map(statistics.median, zip(*turns, strict=True)), "s", goal)


def launching_and_resting():
    with scratch_home() as home:
        write_config(home, npm_servers(home, 8))
        cli(home, "--screenshot", str(home.path / "first.png"))
        (home.data / "welcomed").touch()
        launching(home)
        with subprocess.Popen([PROGRAM, *home.arguments], stderr=subprocess.DEVNULL) as window:
            cli(home, "list", "--wait")
            time.sleep(5)
            service = service_of(home)
            ours = [
                psutil.Process(window.pid),
                service,
                *(p for p in service.children() if p.name() != "node"),
            ]
            before = sum(sum(each.cpu_times()[:2]) for each in ours)
            time.sleep(30)
            share = (sum(sum(each.cpu_times()[:2]) for each in ours) - before) / 30 * 100
            compare(
                "Window, service and reaper at rest: PSS, against 175 MB", pss(ours), 175, "MB", 1
            )
            compare("Window, service and reaper at rest: CPU, against 0.5%", share, 0.5, "%", 1)
            window.terminate()


class Stalls:
    """The longest gap between ticks of a 2 ms timer, by the clock and in the window's own work."""

    def __init__(self):
        self.timer = QTimer(timerType=Qt.TimerType.PreciseTimer, interval=2, timeout=self.tick)
        self.restart()
        self.timer.start()

    def restart(self):
        self.last, self.longest = (time.perf_counter(), time.thread_time()), (0, 0)

    def tick(self):
        now = time.perf_counter(), time.thread_time()
        self.longest = tuple(map(max, self.longest, map(operator.sub, now, self.last)))
        self.last = now

    async def report(self, work):
        await asyncio.sleep(0.5)
        compare(f"Longest stall while {work}", self.longest[0] * 1000, 50, "ms", 1)
        compare("  The same, in the window's processor time", self.longest[1] * 1000, 50, "ms", 1)
        self.restart()


async def under_load(home):
    servers = {f"s{number}": puppet({"generate": 50}) for number in range(200)}
    rules = {f"a{n}": {"tools": {f"s{n}": {"exclude": ["tool_1*"]}}} for n in range(20)}
    write_config(home, servers, mcp={"desktop": {"agents": rules}})
    async with window_on(home, in_process=False) as user:
        stalls = Stalls()
        await user.api.look(None, True)
        await stalls.report("loading 200 servers and 10,000 tools")
        for view in user.all(RowList):
            bar = view.verticalScrollBar()
            for step in range(50):
                bar.setValue(bar.maximum() * step // 49)
                await asyncio.sleep(0.01)
        await stalls.report("scrolling")
        search = await user.find(QLineEdit, "Search servers and tools")
        for key in [*"tool_49", *[Qt.Key.Key_Backspace] * 7, *"s199", *[Qt.Key.Key_Backspace] * 4]:
            QTest.keyClick(search, key)
            await asyncio.sleep(0.1)
        await stalls.report("searching")
        await agents_page(user, stalls)
        await user.click("Overview")
        await stalls.report("opening the Overview")


async def agents_page(user, stalls):
    async def until(condition):
        """The driver's waits read the whole window each time, which would count as a stall."""
        while not condition():
            await asyncio.sleep(0.02)

    await user.click("Agents")
    agents = await user.find(RowList, "Agents")
    await until(agents.current)
    await stalls.report("opening the Agents page with 20 agents")
    await user.tab("What it sees")
    table = await user.find(Table, "What it sees")
    await until(lambda: len(table.source.items) == 10_000)
    await user.click("Read-only")
    await until(lambda: not any(each.offered for each in table.source.items[-1:]))
    search = await user.find(QLineEdit, "Search its list")
    for key in [*"tool_49", *[Qt.Key.Key_Backspace] * 7]:
        QTest.keyClick(search, key)
        await asyncio.sleep(0.1)
    await stalls.report("listing, changing and searching what an agent sees")


async def large_result(home):
    (file := home.path / "large.txt").write_text("Words on a line of ordinary length.\n" * 278_000)
    async with window_on(home, {"files": filesystem(home.path)}, in_process=False) as user:
        await user.click_row("Tools", "read_text_file")
        await user.type("path", str(file))
        await asyncio.sleep(1)
        stalls = Stalls()
        await user.click("Run")
        await user.find(QAbstractButton, "Run again")
        await stalls.report("showing a 10 MB result")


def main():
    launching_and_resting()
    gc.set_threshold(GC_THRESHOLD)
    app = QApplication([])
    app.setQuitOnLastWindowClosed(False)
    theme.install(app)
    with asyncio.Runner(loop_factory=lambda: EventLoop(app)) as runner:
        for work in (under_load, large_result):
            with scratch_home() as home:
                runner.run(work(home))
    sys.stdout.flush()
    os._exit(0)  # A closed qasync loop leaves timers that may fire during shutdown.


if __name__ == "__main__":
    main()
