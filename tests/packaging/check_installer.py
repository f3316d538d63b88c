"""Run by packaging/build-windows. Under Wine only: it would replace a real user's own copy."""

import contextlib
import os
import shutil
import subprocess
import winreg
from pathlib import Path

import psutil
import pytest
import pythoncom
from win32com.shell import shell

from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from hermes_desktop.model.version import __version__
from hermes_desktop.platform.autostart import RUN_KEY
from tests.packaging.installed import DIST, echo_through_relay, relay_of
from tests.support.keyring import files_holding, keyring  # noqa: F401
from tests.support.panel import read_config, write_config
from tests.support.servers import puppet
from tests.support.system import UNDER_WINE
from tests.support.waiting import until

assert UNDER_WINE
pytestmark = pytest.mark.usefixtures("without_python")

USER = winreg.HKEY_CURRENT_USER
APPS_KEY = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\HermesDesktop"
# The installer asks Windows for these folders, so the tests' variables do not move them.
FOLDER = Path(os.environ["LOCALAPPDATA"], "Programs", "Hermes Desktop")
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Hermes Desktop.lnk")
PROGRAM, WINDOW = FOLDER / "hermes-desktop.exe", FOLDER / "hermes-desktop-window.exe"
REFUSED = 2
SECRET = "MARKED-secret-value"


def install():
    return subprocess.run([DIST / "hermes-desktop-setup.exe", "/S"]).returncode


def uninstall(*flags):
    """With `_?=` it runs where it is, so that its exit code can be had."""
    copy = shutil.copy(FOLDER / "uninstall.exe", Path.home())
    return subprocess.run(f'"{copy}" /S {" ".join(flags)} _?={FOLDER}').returncode


def log():
    return Path(os.environ["TEMP"], "hermes-desktop-setup.log").read_text("utf-16-le")


def run(home, *arguments, stdin=""):
    subprocess.run([PROGRAM, *home.arguments, *arguments], input=stdin, text=True, check=True)


def values(place):
    with contextlib.suppress(FileNotFoundError), winreg.OpenKey(USER, place) as key:
        return dict(winreg.EnumValue(key, at)[:2] for at in range(winreg.QueryInfoKey(key)[1]))


def shortcut_target():
    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(SHORTCUT))
    return link.GetPath(0)[0]


def contents():
    return {each.name for each in FOLDER.iterdir()}


def routed(folder, **settings):
    folder.mkdir(parents=True)
    write_config(home := Home(folder), {"p": puppet(**settings)})
    if settings:
        run(home, "secret", "set", "token", stdin=SECRET)
    run(home, "route", "p", "--yes")
    return home


def is_routed(home):
    return read_config(home)["mcp_servers"]["p"]["command"] == str(PROGRAM)


def assert_it_is_gone():
    assert (FOLDER.exists(), SHORTCUT.exists(), values(APPS_KEY)) == (False, False, None)


@pytest.fixture
def usual(nobodys_account):
    """Installs the program. Yields where Hermes' home would be."""
    assert install() == 0
    yield nobodys_account / "AppData" / "Local" / "hermes"
    if FOLDER.exists():
        assert uninstall("/NOLEAVE") == 0, log()


@pytest.fixture
def at_login():
    with winreg.CreateKey(USER, RUN_KEY) as key:

        def add(name, *command):
            winreg.SetValueEx(key, name, 0, winreg.REG_SZ, subprocess.list2cmdline(command))

        before = values(RUN_KEY)
        yield add
        for name in values(RUN_KEY).keys() - before:
            winreg.DeleteValue(key, name)


def test_it_installs_for_this_user_and_the_entry_under_apps_removes_it(usual):
    assert log() == ""  # The last step gives the shortcut the window's id.
    entry = values(APPS_KEY)
    assert (entry["DisplayName"], entry["DisplayVersion"]) == ("Hermes Desktop", __version__)
    assert shortcut_target() == str(WINDOW)
    subprocess.run(entry["QuietUninstallString"], check=True)
    until(lambda: not FOLDER.exists())
    assert_it_is_gone()
    assert not usual.exists()


def test_an_upgrade_waits_for_relays_then_stops_the_service_and_replaces_every_file(usual):
    home, before = routed(usual), contents()
    config = home.config.read_bytes()
    (outdated := FOLDER / "_internal" / "outdated.dll").touch()
    with relay_of(home) as relay:
        assert echo_through_relay(relay, "before") == "before"
        service = psutil.Process(launch.running_pid(home))
        for attempt in (install, uninstall):
            assert attempt() == REFUSED
            assert f"in use by a relay for python.exe (process {relay.pid})" in log()
        assert (contents(), outdated.exists(), service.is_running()) == (before, True, True)
        assert echo_through_relay(relay, "still") == "still"

    assert install() == 0, log()
    assert (contents(), outdated.exists(), service.is_running()) == (before, False, False)
    assert home.config.read_bytes() == config
    with relay_of(home) as relay:
        assert echo_through_relay(relay, "after") == "after"


def test_an_upgrade_that_meets_a_held_file_puts_the_old_program_back(usual):
    before = contents()
    (outdated := FOLDER / "_internal" / "outdated.dll").touch()
    with WINDOW.open("rb"):
        assert install() == REFUSED
    assert "Another program holds a file" in log()
    assert (contents(), outdated.exists()) == (before, True)


@pytest.mark.usefixtures("keyring")
def test_uninstalling_leaves_every_home_and_moves_secrets_if_asked(usual, tmp_path, at_login):
    home = routed(usual)
    profile = routed(usual / "profiles" / "wörk 文档", env={"TOKEN": "${keyring:token}"})
    served, opened_at_login = routed(tmp_path / "served"), routed(tmp_path / "at login")
    for each in (home, profile, opened_at_login):
        run(each, "service", "stop")
    at_login("hermes-desktop-ours", WINDOW, *opened_at_login.arguments)
    at_login("hermes-desktop-of-pipx", tmp_path / WINDOW.name)

    assert uninstall("/MOVESECRETS") == 0, log()
    assert_it_is_gone()
    for each in (home, profile, served, opened_at_login):
        assert (is_routed(each), each.data.is_dir(), launch.running_pid(each)) == (
            False,
            True,
            None,
        )
    assert read_config(profile)["mcp_servers"]["p"]["env"] == {"TOKEN": "${MCP_TOKEN}"}
    assert files_holding(usual, SECRET) == [str(profile.dotenv)]
    assert SECRET not in log()
    assert {"hermes-desktop-ours", "hermes-desktop-of-pipx"} & values(RUN_KEY).keys() == {
        "hermes-desktop-of-pipx"
    }


@pytest.mark.usefixtures("keyring")
def test_secrets_stay_in_the_keyring_unless_asked_and_the_log_says_what_would_fail(usual):
    home = routed(usual, env={"TOKEN": "${keyring:token}"})
    assert uninstall() == 0, log()
    assert (is_routed(home), files_holding(usual, SECRET)) == (False, [])
    assert "p will fail" in log()


def test_if_leaving_fails_the_program_stays_and_can_be_removed_without_it(usual, at_login):
    home, before = routed(usual), contents()
    at_login("hermes-desktop-ours", WINDOW, *home.arguments)
    home.config.write_bytes(broken := home.config.read_bytes() + b"\n: [")
    assert uninstall() == REFUSED
    assert f"Leaving failed for {home.config}" in log()
    assert (contents(), SHORTCUT.exists(), bool(values(APPS_KEY))) == (before, True, True)
    assert "hermes-desktop-ours" in values(RUN_KEY)

    (mine := FOLDER / "notes.txt").touch()
    assert uninstall("/NOLEAVE") == 0, log()
    assert (contents(), home.config.read_bytes()) == ({mine.name}, broken)
    assert "hermes-desktop-ours" not in values(RUN_KEY)
    shutil.rmtree(FOLDER)
    assert_it_is_gone()
