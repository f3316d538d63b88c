import asyncio
import json

import pytest
from PySide6.QtCore import Qt

from hermes_desktop.model.messages import PanelError
from tests.gui.driver import window_on
from tests.support.panel import text_of
from tests.support.servers import puppet


def elicit(user, **params):
    async def asking():
        question = {"method": "elicitation/create", "params": params}
        return json.loads(text_of(await user.api.call("one", "ask", question)))["result"]

    return asyncio.create_task(asking())


async def test_a_call_that_asks_first_runs_only_when_allowed(home):
    async with window_on(home, {"one": puppet()}) as user:
        await user.click_row("Tools", "echo")
        await user.click("Ask me first")
        await user.row_says("Tools", "echo", "asks first")

        def call():
            return asyncio.create_task(user.api.call("one", "echo", {"text": "<b>hi</b>"}))

        refused = call()
        await (await user.dialog("Allow this call")).press(Qt.Key.Key_Return)
        with pytest.raises(PanelError):
            await refused

        abandoned = call()
        await user.dialog("Allow this call")
        abandoned.cancel()
        await user.no_dialog()

        allowed = call()
        question = await user.dialog("Allow this call")
        await question.sees("<b>hi</b>")
        await question.click("Allow once")
        assert text_of(await allowed) == "<b>hi</b>"


async def test_a_servers_form_is_checked_and_sent(home):
    schema = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
    async with window_on(home, {"one": puppet()}) as user:
        answer = elicit(user, message="How old?", requestedSchema=schema)
        form = await user.dialog("one has a question")
        await form.click("Send")
        await form.sees("age needs a value")
        await form.type("age", "41")
        await form.click("Send")
        assert await answer == {"action": "accept", "content": {"age": 41}}


async def test_a_page_opens_only_after_consent(home, browser):
    async with window_on(home, {"one": puppet()}) as user:
        declined = elicit(
            user, mode="url", message="Go", url="http://127.0.0.1:1/no", elicitationId="1"
        )
        await (await user.dialog("open a page")).click("Decline")
        assert (await declined)["action"] == "decline"
        agreed = elicit(
            user, mode="url", message="Go", url="http://127.0.0.1:1/yes", elicitationId="2"
        )
        await (await user.dialog("open a page")).click("Open in browser")
        assert (await agreed)["action"] == "accept"
        assert await user.until(lambda: browser) == ["http://127.0.0.1:1/yes"]
