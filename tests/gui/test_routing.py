import pytest
from PySide6.QtWidgets import QCheckBox

from hermes_desktop.config.read.variables import read_dotenv
from tests.gui.driver import window_on
from tests.support.servers import puppet


async def test_routing_can_be_given_up_during_the_check_and_shows_what_it_found(home, tmp_path):
    gate = tmp_path / "gate"
    policy = {"security": {"tool_whitelist": {"one": ["a"]}}}
    async with window_on(
        home, {"one": puppet({"gate": gate, "tools": ["a", "b"]})}, mcp=policy
    ) as user:
        before = home.config.read_bytes()
        await user.click("Route")
        await (await user.dialog("Checking servers")).click("Cancel")
        await user.no_dialog()
        gate.touch()
        await user.row_says("Servers", "one", "Connected")
        await user.click("Route")
        change = await user.dialog("Route one?")
        await change.sees("keeps these tools of one from Hermes: b")
        assert home.config.read_bytes() == before
        await change.click("Route")
        await user.until(lambda: b"connect" in home.config.read_bytes())


@pytest.mark.parametrize("move", [False, True])
async def test_leaving_moves_secrets_only_when_that_is_ticked(home, move):
    servers = {"one": puppet(env={"WORD": "${keyring:word}"})}
    async with window_on(home, servers, mcp={"desktop": {"vault": "memory"}}) as user:
        await user.api.set_secret("word", "open-sesame")
        await user.api.route(["one"])
        await user.click("Settings")
        await user.click("Leave Hermes Desktop…")
        question = await user.dialog("Give Hermes the secrets too?")
        if move:
            (await question.find(QCheckBox, "Write them there as plain text")).click()
        await question.click("Continue")
        change = await user.dialog("Leave Hermes Desktop?")
        await change.sees("as plain text: MCP_WORD" if move else "one will fail")
        assert ("sesame" in change.text(), home.dotenv.exists()) == (False, False)
        await change.click("Leave")
        afterwards = await user.dialog("You have left")
        await afterwards.sees("as plain text: MCP_WORD" if move else "one will fail")
        await afterwards.click("Close")
        await user.no_dialog()
    assert "connect" not in home.config.read_text()
    assert read_dotenv(home.dotenv) == ({"MCP_WORD": "open-sesame"} if move else {})
