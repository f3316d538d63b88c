"""Looking never gets in Hermes' way, and routing loses none of its settings."""

import asyncio
import os

import pytest

from tests.support import quirks
from tests.support.agents import raw_agent
from tests.support.hermes import chat
from tests.support.panel import cli, cli_json, text_of, write_config
from tests.support.servers import free_port, is_alive, journal, puppet
from tests.support.system import wrapper
from tests.support.waiting import eventually

UNSEEN = pytest.mark.not_on_windows("Only Linux shows the file locks of another process")


@pytest.mark.parametrize("kind", [pytest.param("lock", marks=UNSEEN), "port"])
async def test_looking_keeps_no_lock_or_port(start, tmp_path, kind):
    log, holds = tmp_path / "journal", {kind: free_port() if kind == "port" else tmp_path / "lock"}
    panel = await start({"p": puppet({"journal": log, "holds": holds}), "plain": puppet()})
    shown, plain = await panel.servers()
    assert (shown.state, shown.tool_count, plain.state) == ("idle", 10, "connected")
    assert "cannot both run" in shown.hint.text
    await eventually(lambda: not is_alive(journal(log, "start")[0]))
    assert await panel.text("p", "echo") == "echo"
    await eventually(lambda: not is_alive(journal(log, "start")[1]))


async def test_an_agent_keeps_a_server_that_holds_a_lock(start, home, tmp_path):
    await start({"p": puppet({"holds": {"lock": tmp_path / "lock"}})})
    async with raw_agent(home, "p") as agent:
        assert (await agent.data("info"))["pid"] == (await agent.data("info"))["pid"]


@pytest.mark.slow
def test_hermes_gets_the_tools_of_servers_that_the_panel_has_looked_at(home, tmp_path):
    kinds = ("lock", "folder")
    write_config(home, {kind: puppet({"holds": {kind: tmp_path / kind}}) for kind in kinds})
    assert [each["tool_count"] for each in cli_json(home, "list", "--wait")["servers"]] == [10, 10]
    results = chat(home, [(f"mcp__{kind}__echo", {"text": kind}) for kind in kinds]).results
    assert [kind in result for kind, result in zip(kinds, results, strict=True)] == [True, True]


def program_in(folder, word):
    wrapper(folder / "own-server", puppet({"tools": [word]}))
    return {"PATH": os.pathsep.join([str(folder), "/usr/bin", "/bin"])}


async def test_each_agent_gets_the_program_on_its_own_path(start, home, tmp_path):
    await start({"p": {"command": "own-server"}})
    for word in ("first", "second"):
        async with raw_agent(home, "p", env=program_in(tmp_path / word, word)) as agent:
            assert text_of(await agent.call(word)) == word


@pytest.mark.slow
@pytest.mark.parametrize("service", ["stopped", "started elsewhere"])
async def test_a_routed_server_has_the_proxy_and_path_that_only_hermes_has(home, tmp_path, service):
    # The stand-in answers as a proxy would. The name is never looked up.
    with quirks.HttpServer().running() as url:
        write_config(
            home, {"far": {"url": "http://mcp.invalid/mcp"}, "own": {"command": "own-server"}}
        )
        proxy = {"HTTP_PROXY": url.removesuffix("/mcp"), "NO_PROXY": "127.0.0.1"}
        cli(home, "route", "--all", "--yes", **proxy)
        cli(home, "service", "stop")
        if service != "stopped":
            cli(home, "service", "start")
        steps = [("mcp__far__echo", {"text": "by proxy"}), ("mcp__own__mine", {})]
        own = proxy | program_in(tmp_path / "bin", "mine")
        far, mine = (await asyncio.to_thread(chat, home, steps, **own)).results
    assert "by proxy" in far
    assert "mine" in mine
    assert "FAILED" not in far + mine
