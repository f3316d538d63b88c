import contextlib
import os

import pytest

from hermes_desktop.clients.records import CLIENTS
from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from tests.support.panel import QUICK, running_panel, write_config
from tests.support.system import LINUX, UNDER_WINE, WINDOWS, python_program

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in the encoder's process; more only spin.
if WINDOWS:  # Offscreen, Qt finds no font there by itself.
    os.environ["QT_QPA_FONTDIR"] = os.path.join(os.environ["SYSTEMROOT"], "Fonts")


def pytest_collection_modifyitems(items):
    # The long ones go first, so that no worker is left with one when the others have finished.
    items.sort(key=lambda item: not item.get_closest_marker("slow"))
    applies = {"not_on_windows": WINDOWS, "not_under_wine": UNDER_WINE, "windows_only": not WINDOWS}
    applies["linux_only"] = not LINUX
    for item in items:
        for mark in item.iter_markers():
            if applies.get(mark.name):
                why = "Only Windows has this" if mark.name == "windows_only" else mark.args[0]
                item.add_marker(pytest.mark.skip(reason=why))
                break


@pytest.fixture(scope="session")
def no_browser(tmp_path_factory):
    """It must succeed, or Python goes on to a real one."""
    return (
        str(python_program(tmp_path_factory.mktemp("browser") / "true", "")) if WINDOWS else "true"
    )


def leave_windows_account(account, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(account))
    monkeypatch.setenv("HOMEDRIVE", account.drive)
    monkeypatch.setenv("HOMEPATH", str(account).removeprefix(account.drive))
    monkeypatch.setenv("APPDATA", str(account / "AppData" / "Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(account / "AppData" / "Local"))


@pytest.fixture(autouse=True)
def nobodys_account(tmp_path_factory, monkeypatch, no_browser):
    """No test can find the user's own home, keyring, browser, proxy or an online service."""
    account = tmp_path_factory.mktemp("account")
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(("XDG_", "HERMES_", "DBUS_")):
            monkeypatch.delenv(name)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", *(name for app in CLIENTS for name in app.moved_by)):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(account))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(account))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("BROWSER", no_browser)
    monkeypatch.setenv("OSV_ENDPOINT", "http://127.0.0.1:1/v1/query")
    monkeypatch.setenv("MCP_REGISTRY_URL", "http://127.0.0.1:1")
    if WINDOWS:
        leave_windows_account(account, monkeypatch)
    if not LINUX:  # No variable moves Credential Manager or the Keychain, so this shuts them out.
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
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
