import asyncio

import pytest

from hermes_desktop.control import launch
from hermes_desktop.model.messages import PanelError
from tests.bridge.parts import serving
from tests.support.panel import running_panel, write_config
from tests.support.servers import puppet


async def test_pending_calls_are_listed_and_answered_once_the_user_allows_it(home):
    write_config(home, {"p": puppet(desktop={"ask": ["echo"]})})
    cursor = 0

    async def event(kind):
        nonlocal cursor
        found = (await tools.events_wait(after_cursor=cursor))["event"]
        cursor = found["cursor"]
        assert found["type"] == kind
        return found

    async def ask():
        call = asyncio.create_task(panel.text("p", "echo", text="hi"))
        return call, (await event("approval_requested"))["approval_id"]

    async with serving(home) as tools:
        assert await tools.permissions_list_open() == {"count": 0, "approvals": []}
        assert launch.read_address(home) is None
        async with running_panel(home) as panel:
            await tools.permissions_list_open()
            call, asked = await ask()
            (shown,) = (await tools.permissions_list_open())["approvals"]
            assert (shown["id"], shown["tool"], shown["arguments"]) == (
                asked,
                "echo",
                {"text": "hi"},
            )
            refused = await tools.permissions_respond(id=asked, decision="allow-once")
            assert ("switched off" in refused["error"], call.done()) == (True, False)
            await panel.answer(asked, {"action": "accept"})
            assert (await call, (await event("approval_resolved"))["decision"]) == ("hi", None)

            await panel.set_option(None, "bridge_approvals", True)
            for decision in ("deny", "allow-once", "allow-always"):
                call, asked = await ask()
                assert (
                    "Invalid" in (await tools.permissions_respond(id=asked, decision="y"))["error"]
                )
                assert (await tools.permissions_respond(id=asked, decision=decision))["resolved"]
                assert (await event("approval_resolved"))["decision"] == decision
                if decision == "deny":
                    with pytest.raises(PanelError, match="declined"):
                        await call
                else:
                    assert await call == "hi"
            assert await panel.text("p", "echo", text="unasked") == "unasked"
            late = await tools.permissions_respond(id=asked, decision="deny")
            assert "not found" in late["error"]

            await panel.set_tool_ask("p", "echo", True)
            call, asked = await ask()
            call.cancel()
        assert (await event("approval_resolved"))["approval_id"] == asked
        assert (await tools.events_poll(after_cursor=cursor))["events"] == []
        async with running_panel(home) as panel:
            await tools.permissions_list_open()
            call, asked = await ask()
            await tools.permissions_respond(id=asked, decision="allow-once")
            assert await call == "hi"
