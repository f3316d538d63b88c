import asyncio
import itertools
import json
import os
import sys

import pytest

from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.timing import Timing
from tests.support.model import http_stand_in
from tests.support.panel import write_config
from tests.support.servers import entry, installed_program, is_alive, journal, puppet
from tests.support.system import KILL, WINDOWS
from tests.support.waiting import LIMIT, eventually


async def test_a_slow_server_shows_as_connecting_and_delays_no_other(start, tmp_path):
    panel = await start({"slow": puppet({"gate": tmp_path / "go"}), "quick": puppet()}, look=False)
    await panel.look()
    assert await panel.text("quick", "echo", text="hi") == "hi"
    assert (await panel.server("slow")).state == "connecting"
    (tmp_path / "go").touch()
    await panel.reaches("slow", "connected")


async def test_discovery_as_a_whole_has_a_limit(start, tmp_path):
    panel = await start(
        {"slow": puppet({"gate": tmp_path / "never"})}, timing=Timing(discovery=0.2)
    )
    assert (await panel.server("slow")).state == "connecting"


async def test_a_first_connection_is_retried_three_times_and_retry_starts_over(start, tmp_path):
    log, mended = tmp_path / "journal", tmp_path / "mended"
    panel = await start({"p": puppet({"journal": log, "exit": "broken", "mended_by": mended})})
    assert (await panel.reaches("p", "failed")).retry_at
    # Windows cannot tell that it died before it read the probe, so the handshake is tried too.
    assert len(journal(log, "start")) in ((4, 5) if WINDOWS else (4,))
    mended.touch()
    await panel.restart("p")
    await panel.reaches("p", "connected")


async def test_a_drop_is_retried_five_times_and_the_slow_probe_recovers(start, tmp_path):
    log, mended = tmp_path / "journal", tmp_path / "mended"
    mended.touch()
    options = {"journal": log, "exit": "broken", "mended_by": mended}
    panel = await start({"p": puppet(options)}, timing=Timing(first_backoff=0.01, slow_probe=2))
    mended.unlink()
    os.kill(int(journal(log, "start")[0]), KILL)
    await panel.reaches("p", "failed")
    assert len(journal(log, "start")) == 1 + 5
    assert await panel.tool_names("p") == []
    mended.touch()
    await panel.reaches("p", "connected")


async def test_a_call_that_kills_the_server_is_not_run_again(start, tmp_path):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log})})
    with pytest.raises(PanelError, match=r"(?s)exited with code 3.*may have run.*told to crash"):
        await panel.call("p", "crash", {})
    assert await panel.text("p", "echo", text="back") == "back"
    assert journal(log, "call") == ["crash", "echo"]


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
async def test_every_handshake_revision_is_spoken(start, revision):
    panel = await start({"p": puppet({"protocol": revision})})
    assert (await panel.server("p")).protocol == revision
    assert await panel.text("p", "echo", text="hi") == "hi"


async def test_a_server_that_dies_of_the_probe_gets_the_handshake_from_then_on(start, tmp_path):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log, "dies_of_unknown": True})})
    assert ((await panel.server("p")).state, len(journal(log, "start"))) == ("connected", 2)
    await panel.restart("p")
    await panel.look(None, True)
    assert ((await panel.server("p")).state, len(journal(log, "start"))) == ("connected", 3)


@pytest.mark.linux_only("Only Linux tells what a process left unread")
async def test_so_does_one_that_leaves_a_later_request_unread_as_it_dies(start, tmp_path):
    code = """
import os, select, sys
if os.path.exists(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
open(sys.argv[1], "w").close()
while os.read(0, 1) != b"\\n":
    pass
select.select([0], [], [])
"""
    then = puppet({"dies_of_unknown": True})
    command = [sys.executable, "-S", "-c", code, str(tmp_path / "died"), then["command"]]
    panel = await start({"p": entry([*command, *then["args"]])})
    assert (await panel.server("p")).state == "connected"


@pytest.mark.slow
async def test_a_real_server_on_python_sdk_1_9_0_connects(start):
    code = "import mcp.server as m; s = m.FastMCP(); s.add_tool(lambda: 'old', 'age'); s.run()"
    panel = await start({"old": entry([installed_program("old-sdk", "python"), "-c", code])})
    assert (await panel.server("old")).state == "connected"
    assert await panel.text("old", "age") == "old"


class SessionServer:
    """An HTTP server whose sessions can be dropped. `rejection` is how it then answers."""

    def __init__(self, rejection):
        self.rejection = rejection
        self.sessions = []
        self.live = set()
        self.ran = []
        self.rejected = []

    def __call__(self, handler, message):
        def reply(status=200, headers=None, **body):
            text = json.dumps({"jsonrpc": "2.0", "id": message.get("id"), **body})
            return status, "application/json", text, headers

        if message["method"] == "initialize":
            self.sessions.append(session := f"s{len(self.sessions)}")
            self.live.add(session)
            info = {"name": "s", "version": "1"}
            result = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": info,
            }
            return reply(result=result, headers={"Mcp-Session-Id": session})
        if handler.headers["Mcp-Session-Id"] not in self.live:
            self.rejected.append(message["method"])
            if self.rejection == 404:
                return 404, "text/plain", "gone"
            return reply(
                self.rejection, error={"code": -32000, "message": "Invalid or expired session"}
            )
        if message["method"] == "tools/call":
            self.ran.append(name := message["params"]["name"])
            if name == "browse":
                return reply(error={"code": -32603, "message": "The browser session expired"})
            if status := message["params"]["arguments"].get("status"):
                return status, "text/plain", "no"
            return reply(result={"content": []})
        tools = [
            {"name": name, "inputSchema": {"type": "object"}}
            for name in ("work", "browse", "overload")
        ]
        return reply(result={"tools": tools}) if "id" in message else (202, "text/plain", "")


@pytest.mark.parametrize("rejection", [404, 400, 200])
async def test_an_expired_http_session_is_renewed_and_the_rejected_call_sent_once_more(
    start, rejection
):
    server = SessionServer(rejection)
    with http_stand_in(server) as url:
        panel = await start({"s": {"url": url}})
        server.live.clear()
        assert await panel.call("s", "work", {}) == {"content": []}
        assert (server.ran, len(server.sessions)) == (["work"], 2)
        assert (await panel.server("s")).breaker.failures == 0


async def test_calls_that_reached_the_tool_are_never_sent_again(start):
    server = SessionServer(404)
    with http_stand_in(server) as url:
        panel = await start({"s": {"url": url}})
        with pytest.raises(PanelError, match="browser session expired"):
            await panel.call("s", "browse", {})
        with pytest.raises(PanelError, match=r"HTTP 503.*may have run"):
            await panel.call("s", "overload", {"status": 503})
        assert server.ran == ["browse", "overload"]
        assert (await panel.server("s")).breaker.failures == 1


@pytest.mark.parametrize("status", [400, 403, 429])
async def test_an_http_refusal_fails_its_call_and_not_the_server(start, status):
    with http_stand_in(SessionServer(404)) as url:
        panel = await start({"s": {"url": url}})
        for _ in range(3):
            with pytest.raises(PanelError, match=f"HTTP {status}"):
                await panel.call("s", "overload", {"status": status})
        assert await panel.call("s", "work", {}) == {"content": []}


async def test_the_health_check_finds_a_lost_session_while_idle(start):
    server = SessionServer(404)
    with http_stand_in(server) as url:
        panel = await start({"s": {"url": url, "keepalive_interval": 5}})
        await panel.reaches("s", "connected")
        server.live.clear()
        await eventually(lambda: server.live)
        await panel.reaches("s", "connected")
        assert "ping" in server.rejected
        assert (server.sessions, server.ran) == (["s0", "s1"], [])


async def test_a_test_connection_is_reported_apart_from_the_live_one(start, tmp_path):
    panel = await start({"p": puppet({"journal": tmp_path / "journal"}, timeout=0.2)})
    for _ in range(3):
        with pytest.raises(PanelError):
            await panel.call("p", "hang", {})
    probe = await panel.probe("p", "echo", {"text": "fresh"})
    assert (probe.problem, probe.result["content"][0]["text"]) == (None, "fresh")
    assert (await panel.server("p")).breaker.state == "open"
    assert [is_alive(pid) for pid in journal(tmp_path / "journal", "start")] == [True, False]


async def test_a_server_can_be_stopped_at_every_step_of_connecting(home, tmp_path):
    write_config(
        home, {"p": puppet({"journal": tmp_path / "journal", "capabilities": ["prompts"]})}
    )
    engine = Engine(home)
    await engine.start()
    supervisor, messages = engine.fleet.server("p").main.supervisor, asyncio.Queue()
    engine.traces.listeners.append(lambda *message: messages.put_nowait(message))
    for seen, steps in itertools.product(range(1, 8), range(6)):
        messages = asyncio.Queue()
        with engine.fleet.server("p").main.in_use():
            for _ in range(min(seen, 7 if supervisor.probe else 5)):
                await messages.get()
            for _ in range(steps):
                await asyncio.sleep(0)
        await asyncio.wait_for(asyncio.shield(supervisor.close()), LIMIT)
        assert supervisor.state == "idle"
    await engine.close()
    assert not any(map(is_alive, journal(tmp_path / "journal", "start")))
