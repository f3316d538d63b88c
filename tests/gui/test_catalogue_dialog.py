import asyncio
import json
import sys

import httpx2
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLineEdit

from tests.clients.test_catalogue import registry, server  # noqa: F401
from tests.gui.driver import CTRL, window_on
from tests.gui.test_login import consent
from tests.support.panel import read_config, text_of
from tests.support.registries import osv  # noqa: F401
from tests.support.servers import free_port, listening
from tests.support.waiting import eventually

IN_A_FILE = {"desktop": {"vault": "file"}}
IN_MEMORY = {"desktop": {"vault": "memory"}}
SECRET = "hush-hush-1234"


async def catalogue(user, query):
    await user.press(Qt.Key.Key_K, CTRL)
    dialog = await user.dialog("Catalogue")
    await dialog.row_says("Offers", "Playwright")
    await dialog.type("Search the catalogue", query)
    return dialog


async def from_the_registry(user, registry, monkeypatch, remote):  # noqa: F811
    registry.listed = [(server("org.example/tides", remotes=[remote]), "active")]
    monkeypatch.setenv("MCP_REGISTRY_URL", registry.environ["MCP_REGISTRY_URL"])
    dialog = await catalogue(user, "tides")
    await dialog.press(Qt.Key.Key_Return)
    await dialog.row_says("Offers", "org.example/tides", "registry")
    await dialog.sees("Anyone can publish")
    return dialog


async def test_details_are_shown_and_an_entry_opens_in_the_editor(home, browser, nobodys_account):
    taken = {"github": {"command": "x", "enabled": False}}
    async with window_on(home, taken, mcp=IN_MEMORY) as user:
        dialog = await catalogue(user, "")
        await dialog.click("Search the MCP Registry")
        await dialog.sees("You may be offline")
        await dialog.pick("Category", "Browsers")
        assert list(dialog.rows("Offers")) == ["Playwright", "Chrome DevTools"]
        await dialog.sees("A browser does not run in the sandbox")
        await dialog.pick("Category", "All categories")
        await dialog.click_row("Offers", "Filesystem")
        folder = await dialog.type("The folder that it may use", "~/absent")
        await dialog.click("Add")
        await dialog.sees(f"There is no folder {nobodys_account / 'absent'}")
        assert dialog.root.focusWidget() is folder
        await dialog.press(Qt.Key.Key_Escape)
        await (await user.dialog("Discard")).click("Keep editing")
        await user.dialog("Catalogue")
        await dialog.type("Search the catalogue", "pull requests")
        await dialog.row_says("Offers", "GitHub", "added")
        await dialog.sees("Not run")
        await dialog.click("Get the key at github.com")
        await dialog.until(lambda: browser)
        assert browser == ["https://github.com/settings/personal-access-tokens/new"]
        await dialog.click("Add")
        await dialog.sees("A value is missing")
        field = await dialog.type("A personal access token", SECRET)
        assert field.echoMode() is QLineEdit.EchoMode.Password
        assert dialog.unnamed_controls() == []
        assert dialog.root.width() <= 1024
        assert dialog.root.height() <= 600
        await dialog.click("Open in the editor")
        editor = await user.dialog("Add a server")
        assert (await editor.find(QLineEdit, "Name")).text() == "github-2"
        await editor.click("Cancel")
        await user.no_dialog()
        assert read_config(home)["mcp_servers"] == taken


@pytest.mark.slow
@pytest.mark.linux_only("Only Linux has bubblewrap")
async def test_one_dialog_ends_on_a_routed_locked_and_confined_server(home, packages, osv):  # noqa: F811
    packages.node_server("tavily-mcp", "1.0.0", scripts={"install": "exit 1"})
    async with window_on(home, {}, mcp=IN_A_FILE) as user:
        await user.api.unlock_vault("a passphrase")
        dialog = await catalogue(user, "tavily")
        await dialog.sees("It reaches only api.tavily.com")
        assert [each.isChecked() for each in dialog.all(QCheckBox)] == [True] * 3
        await dialog.press(Qt.Key.Key_Return)
        QTest.keyClicks(dialog.root.focusWidget(), SECRET)
        await dialog.press(Qt.Key.Key_Return)
        await dialog.click("Skip scripts")
        await dialog.sees("tavily is connected, with 1 tool")
        await dialog.sees("Routed · Locked at 1.0.0 · Confined")
        await dialog.click("Done")
        await user.row_says("Servers", "tavily", "Connected")
        told = json.loads(text_of(await user.api.call("tavily", "info", {})))
        assert "installs" in told["folder"]
        assert "TAVILY_API_KEY" in told["env"]
        assert await user.api.reveal_secret("tavily/TAVILY_API_KEY") == SECRET
        assert SECRET not in home.config.read_text()
        await user.undo("Add tavily")
        assert not read_config(home)["mcp_servers"]
        assert await user.api.secrets() == []
        assert list((home.data / "installs").glob("*.json")) == []
        await user.stops_seeing("Last change")


@pytest.mark.slow
async def test_malware_in_a_dependency_never_runs_and_cancel_leaves_nothing(
    home,
    tmp_path,
    packages,
    osv,  # noqa: F811
):
    trace = f"require('fs').writeFileSync({json.dumps(str(tmp_path / 'ran'))}, '')"
    packages.library("thief", "1.0.0")
    packages.node_server("chrome-devtools-mcp", "1.0.0", first=trace, dependencies={"thief": "1"})
    osv.malware.add("thief")
    async with window_on(home, {}) as user:
        dialog = await catalogue(user, "chrome")
        await dialog.type("Name", "chrome")
        await dialog.click("Add")
        await dialog.sees("None of it was kept or started")
        assert read_config(home)["mcp_servers"]["chrome"]["enabled"] is False
        await dialog.click("Back")
        assert (await dialog.find(QLineEdit, "Name")).text() == "chrome"
        await dialog.click("Add")
        await dialog.sees("None of it was kept or started")
        await dialog.click("Cancel")
        await eventually(lambda: not read_config(home)["mcp_servers"])
    assert not (tmp_path / "ran").exists()


async def test_back_returns_to_the_form_and_takes_the_secret_out(home, registry, monkeypatch):  # noqa: F811
    headers = [{"name": "X-Pass", "isRequired": True, "isSecret": True}]
    url = f"http://127.0.0.1:{free_port()}/mcp"
    remote = {"type": "streamable-http", "url": url, "headers": headers}
    async with window_on(home, {"mine": {"command": "x", "enabled": False}}, mcp=IN_A_FILE) as user:
        await user.api.unlock_vault("a passphrase")
        dialog = await from_the_registry(user, registry, monkeypatch, remote)
        await dialog.type("MCP_TIDES_X_PASS", SECRET)
        await dialog.type("Name", "mine")
        await dialog.click("Add")
        await dialog.sees("There is already a server named mine")
        await dialog.type("Name", "tides")
        await dialog.click("Add")
        await dialog.click("Back")
        assert (await dialog.find(QLineEdit, "MCP_TIDES_X_PASS")).text() == SECRET
        assert list(read_config(home)["mcp_servers"]) == ["mine"]
        assert await user.api.secrets() == []
        await dialog.click("Add")
        await dialog.click("Keep it anyway")
        await user.no_dialog()
        saved = read_config(home)["mcp_servers"]["tides"]["desktop"]["server"]
        assert saved["headers"] == {"X-Pass": "${keyring:tides/X-Pass}"}


async def test_the_sign_in_is_part_of_the_dialog(home, browser, registry, monkeypatch):  # noqa: F811
    port = free_port()
    remote = {"type": "streamable-http", "url": f"http://127.0.0.1:{port}/mcp"}
    with listening([sys.executable, "-m", "hermes_desktop", "_sample", "tracker"], port):
        async with window_on(home, {}, mcp=IN_MEMORY) as user:
            dialog = await from_the_registry(user, registry, monkeypatch, remote)
            for press, answer in (("Add", "deny"), ("Try again", "allow")):
                await dialog.click(press)
                await dialog.until(lambda: browser)
                final = await asyncio.to_thread(consent, browser.pop(), answer)
                await asyncio.to_thread(httpx2.get, final)
            await dialog.sees("tides is connected, with")
            await dialog.click("Done")
            await user.row_says("Servers", "tides", "routed")
