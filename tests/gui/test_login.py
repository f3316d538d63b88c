import asyncio
import sys

import httpx2
from PySide6.QtWidgets import QDialog, QLineEdit

from tests.gui.driver import window_on
from tests.support.servers import free_port, listening


def consent(url, answer):
    """Do what a person does on the provider's page. Returns where the browser is sent next."""
    page = httpx2.get(url, follow_redirects=True)
    return httpx2.post(page.url, data={"answer": answer}).headers["location"]


async def test_signing_in_can_be_cancelled_denied_pasted_and_routed(home, browser):
    port = free_port()
    config = {"tracker": {"url": f"http://127.0.0.1:{port}/mcp", "auth": "oauth"}}

    async def decide(dialog, answer):
        await dialog.sees("Waiting for you")
        url = (await dialog.find(QLineEdit, "Sign-in address")).text()
        await dialog.until(lambda: url in browser)
        return await asyncio.to_thread(consent, url, answer)

    with listening([sys.executable, "-m", "hermes_desktop", "_sample", "tracker"], port):
        async with window_on(home, config, mcp={"desktop": {"vault": "memory"}}) as user:
            await user.row_says("Servers", "tracker", "Sign-in needed")
            assert browser == []
            await user.click_row("Servers", "tracker", "button")
            await (await user.dialog("Should Hermes")).click("Panel only")
            login = await user.dialog("Sign in to tracker")
            await login.sees("Panel only")
            await login.sees("Tokens are kept in memory only")
            await login.type("The browser's final address", await decide(login, "deny"))
            await login.click("Finish")
            await login.click("Try again")
            await login.type("The browser's final address", await decide(login, "allow"))
            await login.click("Finish")
            await user.row_says("Servers", "tracker", "Connected")

            await user.tab("Settings")
            await user.sees("Scopes: tasks")
            await user.click("Sign out")
            await user.row_says("Servers", "tracker", "Sign-in needed")

            await user.click("Sign in")
            await (await user.dialog("Should Hermes")).click("Route first")
            await (await user.dialog("Route tracker?")).click("Route")
            await (await user.dialog("Keep open chats")).click("Cancel")
            login = await user.dialog("Sign in to tracker")
            await login.sees("Waiting for you")
            await login.click("Cancel")
            await user.until(lambda: not user.root.findChildren(QDialog))

            await user.click("Sign in")
            login = await user.dialog("Sign in to tracker")
            assert "Panel only" not in login.text()
            await asyncio.to_thread(httpx2.get, await decide(login, "allow"))
            await user.sees("Signed in to tracker")
            await user.row_says("Servers", "tracker", "routed")
