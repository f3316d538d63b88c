import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from hermes_desktop.model.home import Home
from hermes_desktop.platform import desktop
from hermes_desktop.platform.autostart import autostart
from hermes_desktop.platform.program import own_command, window_command
from tests.support.panel import cli
from tests.support.system import PROGRAM
from tests.support.waiting import until

CURRENT = r"Software\Microsoft\Windows\CurrentVersion"
WINDOW = str(Path(PROGRAM).with_name("hermes-desktop-window.exe"))


def started_at_login(home):
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{CURRENT}\Run") as key:
        values = [winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1])]
    return {name: command for name, command, _ in values if str(home.path) in command}


def test_start_at_login_opens_no_console_and_follows_task_managers_switch(home):
    import winreg

    entry = autostart(home)
    try:
        entry.set(True)
        [(name, command)] = started_at_login(home).items()
        assert command == subprocess.list2cmdline([WINDOW, *home.arguments])
        assert entry.is_on()
        switches = rf"{CURRENT}\Explorer\StartupApproved\Run"
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, switches) as key:
            winreg.SetValueEx(key, name, 0, winreg.REG_BINARY, b"\3" + bytes(11))
        assert not entry.is_on()
        entry.set(True)
        assert entry.is_on()
    finally:
        entry.set(False)
    assert (entry.is_on(), started_at_login(home)) == (False, {})


def test_a_command_too_long_to_start_at_login_is_refused(tmp_path):
    with pytest.raises(OSError, match="this long"):
        autostart(Home(tmp_path / ("x" * 240))).set(True)


def test_the_window_routes_to_the_program_that_has_pipes(monkeypatch):
    monkeypatch.setattr(sys, "argv", [WINDOW.removesuffix(".exe")])
    monkeypatch.setattr(sys, "executable", r"C:\elsewhere\pythonw.exe")
    assert (own_command(), window_command()) == ([PROGRAM], [WINDOW])


def test_without_a_console_a_failure_is_shown_in_a_box(monkeypatch):
    def fail():
        print("No such profile", file=sys.stderr)
        return 1

    monkeypatch.setattr(desktop, "_show_failure", (shown := []).append)
    monkeypatch.setattr(sys, "stderr", None)
    assert [desktop.run_without_console(main) for main in (lambda: 0, fail)] == [0, 1]
    assert shown == ["No such profile"]


def test_a_second_launch_brings_back_the_window_that_was_closed_to_the_tray(home):
    import win32con
    import win32gui
    import win32process

    def ours():
        family = {each.pid for each in psutil.Process(first.pid).children(recursive=True)}
        win32gui.EnumWindows(lambda window, found: found.append(window), found := [])
        return [each for each in found if win32process.GetWindowThreadProcessId(each)[1] in family]

    def shown():
        titled = (each for each in ours() if "Hermes Desktop" in win32gui.GetWindowText(each))
        return list(filter(win32gui.IsWindowVisible, titled))

    environ = os.environ | {"QT_QPA_PLATFORM": "windows"}
    with subprocess.Popen([WINDOW, *home.arguments], env=environ) as first:
        try:
            until(lambda: "QTrayIconMessageWindow" in map(win32gui.GetWindowText, ours()))
            [window] = until(shown)
            win32gui.PostMessage(window, win32con.WM_CLOSE)
            until(lambda: not shown())
            assert "already open" in cli(home, QT_QPA_PLATFORM="windows").stderr
            until(shown)
            assert first.poll() is None
        finally:
            first.kill()
