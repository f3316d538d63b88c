import asyncio
import json
import os

import pytest

from hermes_desktop.model.activity import CallQuery
from hermes_desktop.model.timing import Timing
from tests.support.agents import raw_agent
from tests.support.panel import cli, cli_json, text_of, write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.system import ENDINGS, KILL
from tests.support.waiting import eventually

CHANGED = "notifications/tools/list_changed"


async def test_many_agents_share_the_warm_process_and_show_in_the_panel(start, home):
    panel = await start({"p": puppet({"instructions": "Be brief."})})
    warm = (await panel.data("p", "info"))["pid"]
    async with raw_agent(home, "p", name="one") as one, raw_agent(home, "p", name="two") as two:
        assert [(await agent.data("info"))["pid"] for agent in (one, two)] == [warm, warm]
        assert one.greeting["instructions"] == "Be brief."
        assert set(one.greeting["capabilities"]) == {"tools", "logging"}
        assert [agent.name for agent in (await panel.server("p")).agents] == ["one", "two"]
    assert [call.client for call in await panel.calls(CallQuery())] == ["two", "one", "panel"]


def test_an_empty_agent_name_is_refused(home):
    assert "the name is empty" in cli(home, "connect", "p", "--agent=", status=2).stderr


async def test_switches_act_at_once_in_a_running_agent(start, home):
    panel = await start({"p": puppet({"tools": ["a", "b"]})})
    await panel.route(["p"])
    async with raw_agent(home, "p") as agent:
        assert await agent.tool_names() == ["a", "b"]
        await panel.set_tools_enabled("p", ["a"], False)
        assert "switched off" in text_of(await agent.call("a"))
        assert (await agent.tool_names(), len(agent.heard(CHANGED))) == (["b"], 1)
        await panel.set_enabled("p", False)
        assert "switched off" in text_of(await agent.call("b"))
        assert await agent.tool_names() == []
        assert (await panel.set_enabled("p", True)).notes == ()
        assert text_of(await agent.call("b")) == "b"
        assert (await agent.tool_names(), len(agent.heard(CHANGED))) == (["b"], 3)


async def test_the_panel_says_when_hermes_needs_a_reload(start, home):
    panel = await start({"p": puppet(enabled=False)})
    await panel.route(["p"])
    await panel.set_enabled("p", True)
    assert "/reload-mcp" in (await panel.server("p")).hint.text
    async with raw_agent(home, "p"):
        assert (await panel.server("p")).hint is None


async def test_errors_as_text_turns_every_failure_into_marked_text(start, home):
    typed = {"name": "typed", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}}
    await start({"p": puppet({"tools": ["fail", "error", "hang", "crash", typed]}, timeout=0.5)})
    async with raw_agent(home, "p", "--errors-as-text") as text, raw_agent(home, "p") as plain:
        listed = [
            (await each.request("tools/list"))["result"]["tools"][-1] for each in (text, plain)
        ]
        assert ["outputSchema" in each for each in listed] == [False, True]
        assert await plain.call("fail") == {
            "content": [{"type": "text", "text": "it went wrong"}],
            "isError": True,
        }
        assert (await plain.request("tools/call", name="error"))["error"]["code"] == -32602
        assert (await plain.call("crash"))["isError"]
        for tool, words in (
            ("fail", "it went wrong"),
            ("error", "-32602"),
            ("unknown", "has no tool"),
            ("hang", "timed out"),
            ("crash", "may have run"),
            ("hang", "timed out"),
            ("typed", "breaker of p is open"),
        ):
            result = await text.call(tool)
            assert not result["isError"]
            assert text_of(result).startswith("[TOOL CALL FAILED]")
            assert words in text_of(result)


async def test_a_relay_cannot_reach_the_control_api(start, home):
    panel = await start({"p": puppet()})
    async with raw_agent(home, "p") as agent:
        agent.process.stdin.write(b'{"role": "control"}\nnot json\n[]\n')
        for method in ("set_enabled", "stop", "secrets", "servers"):
            assert (await agent.request(method, server="p", enabled=False))["error"][
                "code"
            ] == -32601
    assert (await panel.server("p")).enabled


async def test_an_unshared_server_runs_once_per_agent_in_that_agents_folder(start, home, tmp_path):
    await start({"p": puppet(desktop={"share": False})})
    async with (
        raw_agent(home, "p", cwd=tmp_path) as one,
        raw_agent(home, "p", cwd=home.path) as two,
    ):
        seen = [await agent.data("info") for agent in (one, two)]
    assert [each["cwd"] for each in seen] == [str(tmp_path), str(home.path)]
    await eventually(lambda: not any(is_alive(each["pid"]) for each in seen))


async def test_agents_that_forward_different_variables_never_see_each_others(home):
    write_config(home, {"p": puppet(env={"SEEN": "${WHO}"})})
    async with (
        raw_agent(home, "p", env={"WHO": "ann"}) as first,
        raw_agent(home, "p", env={"WHO": "ann"}) as twin,
        raw_agent(home, "p", env={"WHO": "bob"}) as other,
        raw_agent(home, "p", env={"WHO": "${WHO}"}) as unset,
    ):
        seen = [await agent.data("info") for agent in (first, twin, other)]
        assert [each["env"]["SEEN"] for each in seen] == ["ann", "ann", "bob"]
        assert seen[0]["pid"] == seen[1]["pid"] != seen[2]["pid"]
        assert "SEEN" not in (await unset.data("info"))["env"]


async def test_a_cold_start_lists_stored_tools_with_todays_filters_and_lets_calls_wait(
    home, tmp_path
):
    gate = tmp_path / "gate"
    gate.touch()
    options = {"tools": ["a", "b"], "gate": gate}
    write_config(home, {"p": puppet(options)})
    cli(home, "list", "--wait")
    cli(home, "service", "stop")
    gate.unlink()
    write_config(home, {"p": puppet(options, tools={"exclude": ["a"]})})
    async with raw_agent(home, "p") as agent:
        assert await agent.tool_names() == ["b"]
        call = agent.begin("tools/call", name="b")
        await agent.request("ping")
        assert not agent.replies(call)
        gate.touch()
        assert text_of((await agent.reply(call))["result"]) == "b"


async def test_the_tools_of_a_slow_or_broken_server_appear_when_it_is_ready(start, home, tmp_path):
    gate = tmp_path / "gate"
    servers = {
        "slow": puppet({"gate": gate}),
        "down": puppet({"exit": "no database", "mended_by": gate}),
    }
    panel = await start(servers, timing=Timing(first_backoff=0.02, first_listing=0.2), look=False)
    async with raw_agent(home, "slow") as slow, raw_agent(home, "down") as down:
        assert (await slow.tool_names(), await down.tool_names()) == ([], [])
        await panel.reaches("down", "failed")
        assert "no database" in text_of(await down.call("echo"))
        gate.touch()
        await panel.restart("down")
        await eventually(lambda: slow.heard(CHANGED) and down.heard(CHANGED))
        assert "echo" in await slow.tool_names()


@pytest.mark.not_on_windows("Windows has jobs for this, in tests/windows")
async def test_the_service_outlives_the_process_group_of_the_relay_that_started_it(home):
    write_config(home, {"p": puppet()})
    async with raw_agent(home, "p") as agent:
        pid = (await agent.data("info"))["pid"]
        os.killpg(agent.process.pid, KILL)
    async with raw_agent(home, "p") as agent:
        assert (await agent.data("info"))["pid"] == pid


@pytest.mark.parametrize("ending", ENDINGS)
async def test_the_relay_outlives_the_service_and_repeats_no_call(home, tmp_path, ending):
    log = tmp_path / "journal"
    write_config(home, {"p": puppet({"journal": log})})
    async with raw_agent(home, "p", "--errors-as-text", name="steady") as agent:
        call = agent.begin("tools/call", name="hang")
        await eventually(lambda: journal(log, "call"))
        os.kill(cli_json(home, "service", "status")["pid"], ending)
        assert "may have run" in text_of((await agent.reply(call))["result"])
        assert text_of(await agent.call("echo")) == "echo"
        assert cli_json(home, "list")["servers"][0]["agents"] == ["steady"]
        assert len([m for m in agent.received if "method" not in m]) == 3
    assert journal(log, "call") == ["hang", "echo"]


async def test_progress_and_logs_go_only_to_their_caller_and_cancelling_passes_through(
    start, home, tmp_path
):
    log = tmp_path / "journal"
    await start({"p": puppet({"journal": log}, supports_parallel_tool_calls=True)})
    async with raw_agent(home, "p") as one, raw_agent(home, "p") as two:
        await one.call("emit", log="for one")
        await asyncio.gather(
            *(
                agent.request(
                    "tools/call",
                    name="emit",
                    arguments={"progress": 20, "text": text},
                    _meta={"progressToken": 1},
                )
                for agent, text in ((one, "one"), (two, "two"))
            )
        )
        for agent, text in ((one, "one"), (two, "two")):
            expected = [
                {"progressToken": 1, "progress": step, "message": text} for step in range(20)
            ]
            assert agent.heard("notifications/progress") == expected
        assert [len(agent.heard("notifications/message")) for agent in (one, two)] == [1, 0]
        call = one.begin("tools/call", name="hang")
        await eventually(lambda: "hang" in journal(log, "call"))
        one.send(method="notifications/cancelled", params={"requestId": call})
        await eventually(lambda: journal(log, "notifications/cancelled"))


async def test_connect_all_offers_every_enabled_server_as_one(start, home):
    offer = {"tools": ["echo"], "capabilities": ["resources"]}
    panel = await start(
        {"a": puppet(offer), "b-2": puppet({"tools": ["x.y", "x_y"]}), "off": puppet(enabled=False)}
    )
    async with raw_agent(home, "--all") as agent:
        names = await agent.tool_names()
        assert names[0] == "mcp_a_echo"
        assert [text_of(await agent.call(name)) for name in names] == ["echo", "x.y", "x_y"]
        read = await agent.request("resources/read", uri="puppet://one")
        assert read["result"]["contents"][0]["text"] == "first"
        await panel.remove("a")
        await eventually(lambda: agent.heard(CHANGED))
        assert (await agent.call("mcp_a_echo"))["isError"]


@pytest.mark.parametrize(("revision", "kind"), [("2024-11-05", "text"), ("2025-03-26", "audio")])
async def test_an_old_client_gets_only_content_that_it_knows(start, home, revision, kind):
    await start({"p": puppet()})
    audio = {"content": [{"type": "audio", "data": "AA==", "mimeType": "audio/wav"}]}
    async with raw_agent(home, "p", revision=revision) as agent:
        assert agent.greeting["protocolVersion"] == revision
        assert (await agent.call("emit", result=audio))["content"][0]["type"] == kind


@pytest.mark.parametrize("exported", ["the-same-value", "another-value"])
async def test_a_command_that_brings_a_variable_disturbs_no_agent(home, tmp_path, exported):
    log, gate = tmp_path / "journal", tmp_path / "gate"
    write_config(home, {"p": puppet({"journal": log}, env={"SEEN": "${WHO}"})})
    async with raw_agent(home, "p", env={"WHO": "the-same-value"}) as agent:
        pid = (await agent.data("info"))["pid"]
        call = agent.begin("tools/call", name="sleep", arguments={"until": str(gate)})
        await eventually(lambda: "sleep" in journal(log, "call"))
        cli(home, "list", "--wait", WHO=exported)
        gate.touch()
        assert "together" in text_of((await agent.reply(call))["result"])
        assert (await agent.data("info"))["pid"] == pid


@pytest.mark.parametrize("copied", ["profile", "entry"])
async def test_a_relay_that_leads_elsewhere_is_not_shown_as_routed(start, home, copied):
    panel = await start({"p": puppet()})
    await panel.route(["p"])
    as_written = json.dumps(str(home.path))[1:-1]
    before, after = (as_written, "/another/home") if copied == "profile" else ("  p:", "  q:")
    home.config.write_text(home.config.read_text().replace(before, after))
    await panel.reload()
    assert not (await panel.servers())[0].routed
    assert "leads to another" in (await panel.warned("config"))[0].message.text
    await panel.route()
    assert ((await panel.servers())[0].routed, await panel.warnings()) == (True, [])


async def test_env_typed_beside_the_relay_is_warned_of_and_survives_unrouting(start, home):
    panel = await start({"p": puppet()})
    await panel.route(["p"])
    home.config.write_text(
        home.config.read_text().replace("  p:\n", "  p:\n    env: {MODE: typed}\n")
    )
    await panel.reload()
    assert "desktop.server.env" in (await panel.warned("config"))[0].message.text
    await panel.unroute(["p"])
    assert (await panel.data("p", "info"))["env"]["MODE"] == "typed"
