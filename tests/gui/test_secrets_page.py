import json

from PySide6.QtWidgets import QApplication

from tests.gui.driver import window_on
from tests.support.panel import text_of
from tests.support.servers import puppet

IN_MEMORY = {"desktop": {"vault": "memory"}}
TOKEN = "ghp_" + "a1B2" * 9


async def test_a_missing_secret_is_set_from_the_banner_and_removed_from_its_page(home):
    config = {"one": puppet(env={"WORD": "${keyring:one/WORD}"})}
    async with window_on(home, config, mcp=IN_MEMORY) as user:
        await user.click("Set secret")
        form = await user.dialog("Set a secret")
        await form.type("Value", "open sesame")
        await form.click("Save")
        await user.row_says("Servers", "one", "Hermes cannot read secrets from the keyring")
        await user.api.route(["one"])
        await user.row_says("Servers", "one", "Connected")
        assert "WORD" in json.loads(text_of(await user.api.call("one", "info", {})))["env"]

        await user.click("Secrets")
        await user.sees("Secrets in memory only")
        await user.row_says("Secrets", "one/WORD", "Stored · used by one")
        await user.click("Remove")
        await (await user.dialog("Remove one/WORD?")).click("Remove secret")
        await user.row_says("Secrets", "one/WORD", "Not set")


async def test_a_plaintext_secret_moves_after_a_preview_that_hides_it(home):
    async with window_on(home, {"one": puppet(env={"TOKEN": TOKEN})}) as user:
        await user.api.unlock_vault("correct horse battery")
        await user.click("Secrets")
        await user.click("Move secrets")
        change = await user.dialog("Move secrets")
        await change.sees("${keyring:one/TOKEN}")
        assert TOKEN not in change.text()
        await change.click("Move secrets")
        await user.row_says("Secrets", "one/TOKEN", "Stored")
        await user.stops_seeing("in plain text")
        assert TOKEN not in home.config.read_text()


async def test_the_sampling_key_moves_too(home):
    model = {"base_url": "http://127.0.0.1:1", "api_key": TOKEN, "default": "m"}
    async with window_on(home, {"one": puppet()}, mcp={"desktop": {"model": model}}) as user:
        await user.api.unlock_vault("correct horse battery")
        await user.click("Secrets")
        await user.click("Move secrets")
        await (await user.dialog("Move secrets")).click("Move secrets")
        await user.stops_seeing("in plain text")
        assert TOKEN not in home.config.read_text()


async def test_with_no_keyring_an_encrypted_file_is_offered(home):
    async with window_on(home, {"one": puppet(env={"WORD": "${keyring:word}"})}) as user:
        await user.sees("No keyring")
        await user.click("Secrets")
        await user.click("Use an encrypted file")
        form = await user.dialog("encrypted file")
        await form.type("Passphrase", "correct horse battery")
        await form.click("Use this passphrase")
        await form.sees("The two passphrases differ")
        await form.type("Passphrase again", "correct horse battery")
        await form.click("Use this passphrase")
        await user.sees("Encrypted file unlocked")
        await user.no_dialog()
        await user.click_row("Secrets", "word", "button")
        form = await user.dialog("Set a secret")
        await form.type("Value", "open sesame")
        await form.click("Save")
        await user.api.route(["one"])
        await user.sees("1 of 1 connected")
        seen = json.loads(text_of(await user.api.call("one", "info", {})))["env"]
        assert "WORD" in seen
        assert [(each.key, each.stored) for each in await user.api.secrets()] == [("word", True)]
    files = [each for each in home.path.rglob("*") if each.is_file()]
    for typed in (b"open sesame", b"correct horse battery"):
        assert [each for each in files if typed in each.read_bytes()] == []


async def test_a_value_is_shown_only_on_request_and_the_timeline_notes_it(home):
    async with window_on(home, {"one": puppet()}, mcp=IN_MEMORY) as user:
        await user.api.set_secret("word", "<b>open</b> sesame")
        await user.click("Secrets")
        await user.click_row("Secrets", "word")
        assert "sesame" not in user.text()
        await user.click("Reveal")
        shown = await user.dialog("word")
        await shown.sees("<b>open</b> sesame")
        await shown.click("Copy")
        assert QApplication.clipboard().text() == "<b>open</b> sesame"
        await shown.click("Close")
        await user.click("Activity")
        await user.tab("Timeline")
        noted = ["Secret", "word", "Its value was shown"]
        await user.until(lambda: noted in [row[2:] for row in user.table("Timeline")])
