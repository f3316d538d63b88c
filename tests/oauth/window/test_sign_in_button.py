import shlex
import shutil
import webbrowser

import pytest

from tests.gui.driver import window_on
from tests.support.keyring import files_holding
from tests.support.panel import text_of
from tests.support.servers import CHROMIUM, SUPPORT, installed


@pytest.mark.slow
@pytest.mark.not_under_wine("The bed has no Chromium")
async def test_the_button_signs_in_through_chromium(keyring, provider, home, tmp_path, monkeypatch):
    last_page = tmp_path / "last-page"
    person = [shutil.which("node"), SUPPORT / "sign_in.cjs", installed("node", "node_modules")]
    command = shlex.join(map(str, [*person, CHROMIUM, last_page]))
    # Set directly, because `webbrowser` reads BROWSER only once in a process.
    monkeypatch.setattr(webbrowser, "open", webbrowser.get(f"{command} %s").open)

    async with window_on(home, {"cloud": provider.entry()}) as user:
        await user.row_says("Servers", "cloud", "Sign-in needed")
        await user.click_row("Servers", "cloud", "button")
        await (await user.dialog("Should Hermes")).click("Panel only")

        shown = await user.until(lambda: last_page.exists() and last_page.read_text())
        assert shown.startswith("You are signed in")
        await user.row_says("Servers", "cloud", "Connected")
        await user.tab("Settings")
        for fact in (f"Issuer: {provider.issuer}", "Scopes: read", "renews itself"):
            await user.sees(fact)
        assert text_of(await user.api.call("cloud", "whoami", {})) == "user may read"

    assert keyring.holds(provider.latest["refresh_token"])
    assert files_holding(home.path, *provider.tokens()) == []
