import contextlib
import os

import pytest

from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from tests.support.panel import QUICK, running_panel, write_config

os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture(autouse=True)
def nobodys_account(tmp_path_factory, monkeypatch):
    """No test can find the user's own home, keyring, browser, proxy or an online service."""
    account = tmp_path_factory.mktemp("account")
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("XDG_", "HERMES_", "DBUS_")):
            monkeypatch.delenv(name)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(account))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(account))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("OSV_ENDPOINT", "http://127.0.0.1:1/v1/query")
    monkeypatch.setenv("MCP_REGISTRY_URL", "http://127.0.0.1:1")
    return account


@pytest.fixture
def home(tmp_path):
    """A temporary Hermes home. Its service, if a test starts one, is stopped afterwards."""
    folder = tmp_path / "hermes"
    folder.mkdir()
    yield Home(folder)
    if (launch.read_address(Home(folder)) or {}).get("pid") != str(os.getpid()):
        launch.stop_service(Home(folder))


@pytest.fixture
async def start(home):
    """Write a config, run the service on the test's loop, and wait for discovery."""
    async with contextlib.AsyncExitStack() as stack:

        async def start_panel(servers=None, *, timing=QUICK, look=True, **sections):
            if servers is not None:
                write_config(home, servers, **sections)
            return await stack.enter_async_context(running_panel(home, timing, look))

        yield start_panel
