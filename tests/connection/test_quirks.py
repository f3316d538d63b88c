"""What real servers send is read as it was meant, and one odd part never costs the rest."""

import asyncio

import pytest

from hermes_desktop.connection import health_check
from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.messages import PanelError
from tests.support import quirks
from tests.support.agents import raw_agent, sdk_agent
from tests.support.panel import running_panel, write_config
from tests.support.servers import puppet

PLAIN = {"name": "plain", "inputSchema": quirks.OBJECT}


async def test_tools_with_loose_schemas_are_listed_and_can_be_called(start, home):
    panel = await start({"p": puppet({"tools": [*quirks.LOOSE_TOOLS, {"title": "No name"}]})})
    async with sdk_agent(home, "p", mode="legacy") as agent:
        tools = {tool.name: tool for tool in (await agent.list_tools()).tools}
        assert list(tools) == ["any_of", "no_output", "php", "sloppy"]
        for name in tools:
            assert (await agent.call_tool(name, {"text": "hi"})).content[0].text == "hi"
    sloppy = (await panel.tool("p", "sloppy")).definition
    assert sloppy == {
        "name": "sloppy",
        "description": "42",
        "inputSchema": {
            "type": "object",
            "properties": {"text": {"type": "string"}},
            "required": ["text"],
        },
        "annotations": {"readOnlyHint": True},
    }
    assert "is left out" in (await panel.warned("protocol"))[0].message.text


async def test_an_odd_greeting_resource_or_prompt_costs_nothing_else(start):
    options = {
        "replies": {"initialize": {"result": quirks.ODD_GREETING}},
        "resources": [{"uri": "a://nameless", "size": "big"}, {"name": "nowhere"}],
        "prompts": [{"name": "greet", "arguments": [{"name": "who"}, "junk"]}],
    }
    panel = await start({"p": puppet(options)})
    shown = await panel.listings("p")
    assert shown.resources == ({"uri": "a://nameless", "name": "a://nameless"},)
    assert shown.prompts == ({"name": "greet", "arguments": [{"name": "who"}]},)
    assert "nowhere is invalid" in (await panel.warned("protocol"))[0].message.text


async def test_an_odd_block_of_a_result_arrives_as_text(start):
    panel = await start({"p": puppet()})
    blocks = [{"type": "text", "text": 7}, {"type": "json", "json": [1]}, "bare"]
    result = await panel.call("p", "emit", {"result": {"content": blocks, "isError": 1}})
    assert [each["text"] for each in result["content"]] == [
        "7",
        '{"type": "json", "json": [1]}',
        "bare",
    ]
    assert result["isError"]


@pytest.mark.parametrize(
    ("second_page", "warnings"),
    [
        ({"error": {"code": -32602, "message": "Bad cursor"}}, 1),
        ({"result": {"tools": [PLAIN], "nextCursor": "2"}}, 0),
    ],
)
async def test_a_failing_or_repeating_page_costs_no_earlier_one(start, second_page, warnings):
    first_page = {"result": {"tools": [PLAIN], "nextCursor": 2}}
    replies = {"tools/list": first_page, "tools/list 2": second_page}
    panel = await start({"p": puppet({"replies": replies})})
    assert await panel.tool_names("p") == ["plain"]
    assert len(await panel.warned("protocol")) == warnings


@pytest.mark.parametrize(
    "refusal", [(True, 400), (False, 400), (False, 410), (False, 401, "Session not found")]
)
async def test_a_restarted_http_server_gets_a_new_session_and_no_call_twice(start, refusal):
    with (server := quirks.Restarting(*refusal)).running() as url:
        panel = await start({"p": {"url": url}})
        assert await panel.text("p", "echo", text="before") == "before"
        server.session = "second"
        assert await panel.text("p", "echo", text="after") == "after"
    assert server.calls == ["before", "after"]


async def test_a_session_lost_with_500_is_renewed_but_its_call_is_not_repeated(home):
    class Collapsing(quirks.Restarting):
        def answer(self, handler, request):
            if "lose it" in str(request):
                super().answer(handler, request)
                self.session += " again"
            return super().answer(handler, request)

    for in_json in (False, True):
        server = Collapsing(in_json, 500, '{"detail": "Session abc not found"}')
        with server.running() as url:
            write_config(home, {"p": {"url": url}})
            async with running_panel(home) as panel:
                with pytest.raises(PanelError, match=r"ended the session.*may have run"):
                    await panel.call("p", "echo", {"text": "lose it"})
                assert await panel.text("p", "echo", text="after") == "after"
        assert server.calls == ["lose it", "after"]


async def test_a_call_that_ran_and_then_got_400_is_not_repeated(start):
    class Grumpy(quirks.HttpServer):
        def answer(self, handler, request):
            reply = super().answer(handler, request)
            return (400, "text/plain", "No") if request["method"] == "tools/call" else reply

    with (server := Grumpy()).running() as url:
        panel = await start({"p": {"url": url}})
        with pytest.raises(PanelError, match="HTTP 400"):
            await panel.call("p", "echo", {"text": "once"})
    assert server.calls == ["once"]


@pytest.mark.parametrize("wants_header", [True, False])
async def test_the_version_header_comes_with_initialize_if_it_must(start, wants_header):
    with (server := quirks.Fussy(wants_header)).running() as url:
        panel = await start({"p": {"url": url}})
        assert await panel.text("p", "echo", text="hi") == "hi"
        assert server.headers[-1].get_all("MCP-Protocol-Version") == ["2025-06-18"]


async def test_a_move_to_another_port_is_followed_and_the_tokens_stay_behind(start):
    headers = {"Authorization": "Bearer first-secret", "X-Api-Key": "second-secret"}
    with (new := quirks.HttpServer()).running() as url, quirks.Moved(url).running() as old:
        panel = await start({"p": {"url": old, "headers": headers}})
        assert await panel.text("p", "echo", text="hi") == "hi"
    assert not any("secret" in str(each) for each in new.headers)


async def test_a_move_that_needs_credentials_or_changes_host_names_the_new_address(start):
    class Locked(quirks.HttpServer):
        def refuse(self, headers, request):
            return 401, "text/plain", ""

    with Locked().running() as locked, (other := quirks.HttpServer()).running() as url:
        elsewhere = url.replace("127.0.0.1", "localhost")
        with quirks.Moved(locked).running() as a, quirks.Moved(elsewhere).running() as b:
            panel = await start({"a": {"url": a}, "b": {"url": b}})
            assert [each.problem.headline for each in await panel.servers()] == [
                f"The server has moved to {each}" for each in (locked, elsewhere)
            ]
    assert other.headers == []


@pytest.mark.parametrize("as_events", [True, False])
async def test_a_result_that_is_cut_in_an_emoji_arrives(start, as_events):
    with quirks.CutsEmoji(as_events).running() as url:
        panel = await start({"p": {"url": url}})
        assert await panel.text("p", "echo", text="😀 cut HALF") == "😀 cut ?"


@pytest.mark.parametrize("ignored", [["server/discover"], ["server/discover", "ping"]])
async def test_a_server_that_ignores_our_probe_is_in_the_agents_first_list(start, home, ignored):
    await start({"p": puppet({"tools": ["echo"], "ignores": ignored})}, look=False)
    async with raw_agent(home, "p") as agent:
        assert await agent.tool_names() == ["echo"]


async def check_health_of(home, entry):
    write_config(home, {"p": entry})
    engine = Engine(home)
    await engine.start()
    try:
        connection = engine.fleet.server("p").main
        with connection.in_use():
            await health_check.HealthCheck(await connection.supervisor.session()).run()
            return connection.state
    finally:
        await asyncio.shield(engine.close())


@pytest.mark.parametrize("quirk", [{"replies": {"ping": {"result": []}}}, {"ignores": ["ping"]}])
async def test_any_answer_shows_life(home, monkeypatch, quirk):
    monkeypatch.setattr(health_check, "_PING_SECONDS", 0.2)
    assert await check_health_of(home, puppet(quirk)) == "connected"


async def test_any_answer_shows_life_over_http(home):
    class Php(quirks.HttpServer):
        def reply(self, request, result):
            return super().reply(request, result or [])

    with Php().running() as url:
        assert await check_health_of(home, {"url": url}) == "connected"
