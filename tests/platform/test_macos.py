"""Each branch for macOS, taken here: the module in `platform/` is told that it runs there."""

import ctypes
import json
import os
import plistlib
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import psutil
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import KeyringError

from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.platform import keyrings, program
from hermes_desktop.platform.autostart import autostart
from hermes_desktop.service.host import serve
from hermes_desktop.vault import system
from tests.support.panel import PROGRAM, cli_json, running_panel, write_config
from tests.support.servers import puppet
from tests.support.system import pretend_macos, python_program

pytestmark = pytest.mark.not_on_windows("macOS is a POSIX system")

PRETENDING = """
import os, resource, sys, types
from hermes_desktop.__main__ import main
from hermes_desktop.platform import processes
processes.sys = types.SimpleNamespace(platform="darwin", argv=sys.argv)
del os.fork
resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
sys.exit(main())
"""


def test_the_service_detaches_without_a_fork_and_may_open_many_files(home, tmp_path):
    write_config(home, {"p": puppet()})
    on_a_mac = python_program(tmp_path / "bin" / "hermes-desktop", PRETENDING)
    with subprocess.Popen([on_a_mac, "service", "start", *home.arguments]) as starter:
        assert starter.wait() == 0
    service = psutil.Process(launch.running_pid(home))
    assert os.getpid() not in [each.pid for each in service.parents()]
    assert str(on_a_mac) in service.cmdline()
    if sys.platform == "linux":
        assert service.rlimit(psutil.RLIMIT_NOFILE)[0] > 256
    assert cli_json(home, "list", "--wait")["servers"][0]["state"] == "connected"


async def test_a_deep_home_gets_a_socket_that_fits_104_bytes(tmp_path, monkeypatch):
    home = Home(str(tmp_path / ("deep" * 30)))
    home.path.mkdir()
    write_config(home, {"p": puppet()})
    # As long as macOS makes it: /var/folders/xx/, thirty characters, and /T.
    with tempfile.TemporaryDirectory("x" * 32, dir="/tmp") as usual:
        monkeypatch.setattr(tempfile, "tempdir", usual)
        async with running_panel(home):
            path = launch.read_address(home)["socket"]
    assert (path.startswith(usual), len(path) < 104) == (True, True)


def test_a_launch_from_the_finder_finds_what_the_login_shell_does(home, tmp_path):
    server = puppet()
    source = f"import os\nos.execv({server['command']!r}, {[server['command'], *server['args']]})"
    brewed = python_program(tmp_path / "homebrew" / "bin" / "brewed", source)
    shell = tmp_path / "zsh"
    shell.write_text(f'#!/bin/sh\nPATH={brewed.parent}:$PATH\nshift 2\nexec /bin/sh "$@"\n')
    shell.chmod(0o755)
    write_config(home, {"p": {"command": "brewed"}})
    from_launchd = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "SHELL": str(shell)}
    assert cli_json(home, "list", "--wait", **from_launchd)["servers"][0]["state"] == "connected"


async def test_an_app_that_was_not_moved_writes_its_path_nowhere(home, monkeypatch):
    place = "/private/var/folders/x/T/AppTranslocation/1/d/Hermes Desktop.app/Contents/MacOS/x"
    pretend_macos(monkeypatch, program, executable=place)
    with pytest.raises(PanelError, match="move it to Applications"):
        await serve(home)


def test_the_launch_agent_is_for_the_desktop_and_is_not_throttled(home, nobodys_account):
    autostart(home, "darwin").set(True)
    [file] = (nobodys_account / "Library" / "LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert (agent["Label"], agent["ProgramArguments"]) == (file.stem, [PROGRAM, *home.arguments])
    assert (agent["ProcessType"], agent["LimitLoadToSessionType"]) == ("Interactive", "Aqua")


class DeniedKeychain(KeyringBackend):
    """It fails as `keyring`'s own does: after a prompt with one status, without it with another."""

    priority = 0
    set_password = None

    def __init__(self):
        self.may_prompt, self.prompts = True, 0

    def SecKeychainSetUserInteractionAllowed(self, allowed):
        self.may_prompt = allowed.value

    def get_password(self, service, username):
        self.prompts += self.may_prompt
        raise KeyringError from Exception(-128 if self.may_prompt else -25308, "Unknown Error")


async def test_the_keychain_asks_once_until_the_user_unlocks(home, monkeypatch):
    keychain = DeniedKeychain()
    pretend_macos(monkeypatch, keyrings)
    frameworks = SimpleNamespace(CDLL=lambda path: keychain, c_bool=ctypes.c_bool)
    monkeypatch.setattr(keyrings, "ctypes", frameworks)
    monkeypatch.setattr(system, "_load", {"keyring.backends.macOS.Keyring": keychain}.get)
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND", raising=False)
    write_config(home, {})
    async with running_panel(home) as panel:
        for prompts in (1, 2):
            for _ in range(3):
                with pytest.raises(PanelError, match="Always Allow"):
                    await panel.set_secret("key", "a-long-secret")
            assert keychain.prompts == prompts
            await panel.unlock_vault()


def test_quit_from_the_dock_ends_the_window_and_its_servers(home):
    write_config(home, {"p": puppet()})
    script = f"""
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from hermes_desktop.gui.app import run
from hermes_desktop.gui.opening import start_qt
from hermes_desktop.model.home import Home
async def quit(api):
    await api.look(wait=True)
    QTimer.singleShot(0, QApplication.quit)
home = Home({json.dumps(str(home.path))})
raise SystemExit(run(start_qt(), home, in_process=True, skip_first_run=True, on_ready=quit))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert launch.read_address(home) is None
