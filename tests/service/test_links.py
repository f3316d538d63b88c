"""Error -32042: its link must reach whoever has to visit it."""

import asyncio

import pytest

from hermes_desktop import Manager, PanelError
from hermes_desktop.model.activity import CallQuery
from hermes_desktop.service.gateway.revisions import as_request
from tests.service.transit import both_ways, carrier, stateless
from tests.support.agents import raw_agent
from tests.support.carrier import LINK, META
from tests.support.panel import cli, text_of, write_config
from tests.support.waiting import eventually


@both_ways
async def test_an_agent_gets_the_link_whole_and_hears_of_the_visit(start, home, target, prefix):
    await start({"s": carrier()})
    async with raw_agent(home, target) as agent, raw_agent(home, "s", "--errors-as-text") as other:
        assert LINK in text_of(await other.call("pay"))
        for era in (stateless({}), {}):
            error = (await agent.request("tools/call", name=f"{prefix}pay", **era))["error"]
            assert error["code"] == -32042
            assert error["data"] == {
                "elicitations": [
                    {"mode": "url", "elicitationId": "e1", "message": "Pay.", "url": LINK}
                ],
                "debug": "token=[REDACTED]",
                "_meta": META,
            }
        await other.call("paid")
        await eventually(lambda: agent.heard("notifications/elicitation/complete"))
        assert not other.heard("notifications/elicitation/complete")


async def test_front_ends_show_the_link_but_no_secret_and_keep_neither(start, home):
    secret = "a-secret-of-the-user-1"
    (home.path / ".env").write_text(f"API_TOKEN={secret}\n")
    panel = await start({"s": carrier(env={"API_TOKEN": "${API_TOKEN}"})})
    with pytest.raises(PanelError) as raised:
        await panel.call("s", "pay", {"more": f"&as={secret}"})
    assert f"{LINK}&as=[REDACTED]" in raised.value.message.text
    assert LINK in (await asyncio.to_thread(cli, home, "call", "s", "pay", status=1)).stderr
    records = await panel.calls(CallQuery())
    assert len(records) == 2
    assert "one-time" not in str(records)


async def test_the_python_api_has_the_link_in_the_text(home):
    write_config(home, {"s": carrier()})
    async with Manager(home=home.path) as manager:
        outcome = await manager.call("mcp_s_pay")
    assert outcome.is_error
    assert LINK in outcome.text


def test_a_link_gets_the_id_that_a_handshake_agent_requires():
    link = {"mode": "url", "message": "Pay.", "url": LINK}
    first, second = as_request(link), as_request(link)
    assert link.items() < first.items()
    assert first["elicitationId"] != second["elicitationId"]
    assert as_request(first) == first
