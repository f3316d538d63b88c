import contextlib
import os
import signal
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from hermes_desktop.gui import theme
from tests.support.panel import PROGRAM, cli, write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.waiting import until


def environment(**more):
    return {k: v for k, v in os.environ.items() if k != "QT_QPA_PLATFORM"} | more


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def display():
    # By default it resets when xdotool leaves, and drops a window that is just connecting.
    with running("Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1280x800x24") as xvfb:
        yield f":{xvfb.stdout.readline().strip()}"


@pytest.mark.slow
@pytest.mark.linux_only("It drives X11")
def test_on_a_real_display_keys_work_and_a_signal_ends_it_cleanly(home, tmp_path, display):
    log, env = tmp_path / "journal", environment(DISPLAY=display)
    write_config(home, {"one": puppet({"journal": log})})
    command = PROGRAM, "--home", str(home.path), "--in-process"

    def press(key):
        subprocess.run(["xdotool", "mousemove", "600", "10", "key", key], env=env, check=True)

    with running(*command, env=env, stderr=subprocess.PIPE) as window:
        # Enter presses Start once the first-run page is there, and does nothing before or after.
        [server] = until(lambda: press("Return") or journal(log, "start"))
        window.send_signal(signal.SIGINT)
        assert (window.wait(30), window.stderr.read()) == (0, "")
    assert not is_alive(server)


def test_a_screenshot_needs_no_display(home, tmp_path):
    write_config(home, {"one": puppet()})
    command = [PROGRAM, "--home", home.path, "--screenshot", tmp_path / "window.png"]
    subprocess.run(command, env=environment(HERMES_DESKTOP_THEME="dark"), check=True)
    picture = QImage(str(tmp_path / "window.png"))
    assert picture.pixelColor(300, 85).name() == theme.DARK.info_fill  # The selected server.


WATCH_A_LAUNCH = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QListView
from hermes_desktop.__main__ import main
from hermes_desktop.gui.last_seen import LastSeen

def painted(self, event, paint=LastSeen.paintEvent):
    paint(self, event)
    if not (window := self.window()).findChild(QTimer):
        print([name for name, _ in self.rows], "asyncio" in sys.modules)
        QTimer(window, interval=20, timeout=lambda: quit_once_live(window)).start()

def quit_once_live(window):
    lists = (each for each in window.findChildren(QListView) if each.isVisible())
    if any(each.accessibleName() == "Servers" and each.model().rowCount() == 1 for each in lists):
        window.findChild(QTimer).stop()
        print([each is window for each in QApplication.topLevelWidgets() if each.isVisible()])
        window.quit()

LastSeen.paintEvent = painted
sys.exit(main())
"""


def test_the_last_list_is_painted_first_and_the_same_window_then_shows_the_live_one(home, tmp_path):
    write_config(home, {"one": puppet(), "007": puppet()})
    cli(home, "--screenshot", str(tmp_path / "window.png"))
    (home.data / "welcomed").touch()
    cli(home, "remove", "one", "--yes")

    command = [sys.executable, "-c", WATCH_A_LAUNCH, *home.arguments]
    env = environment(QT_QPA_PLATFORM="offscreen")
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)

    assert done.stdout.splitlines() == ["['one', '007'] False", "[True]"]


def complaint(home, *flags, **variables):
    command = [PROGRAM, "--home", home.path, *flags]
    done = subprocess.run(command, env=environment(**variables), capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.linux_only("Other systems always have a display")
def test_without_a_display_it_says_so_and_starts_nothing(home):
    assert "There is no display" in complaint(home)
    assert not home.data.exists()


@pytest.mark.not_on_windows("There Qt says so itself, in a box that waits for a click")
def test_a_profile_that_cannot_be_looked_for_is_reported(home):
    (home.path / "profiles").mkdir()
    said = complaint(home, "--profile", "x" * 300, QT_QPA_PLATFORM="offscreen")
    assert "x" * 300 in said
    assert "Traceback" not in said


def test_a_display_that_cannot_be_opened_is_reported(home):
    assert "could not be opened" in complaint(home, "--in-process", QT_QPA_PLATFORM="absent")
