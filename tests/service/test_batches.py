"""JSON-RPC batches, from an agent and from a server."""

import asyncio
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from hermes_desktop.control import launch
from tests.service.transit import both_ways, carrier, data_of
from tests.support.agents import raw_agent, relay_arguments
from tests.support.carrier import META, answer, message, said
from tests.support.panel import PROGRAM, text_of, write_config
from tests.support.waiting import eventually


@contextlib.asynccontextmanager
async def batching_agent(home, target, revision="2025-03-26"):
    """Yields a function that sends lines, and reads the next reply."""
    pipe = asyncio.subprocess.PIPE
    arguments = relay_arguments(home, target)
    relay = await asyncio.create_subprocess_exec(PROGRAM, *arguments, stdin=pipe, stdout=pipe)

    async def exchange(*lines):
        relay.stdin.writelines(json.dumps(each).encode() + b"\n" for each in lines)
        while "method" in (reply := json.loads(await relay.stdout.readline())):
            pass
        return reply

    try:
        await exchange(message(id=0, method="initialize", params={"protocolVersion": revision}))
        yield exchange
    finally:
        relay.stdin.close()
        await relay.wait()


def call(request_id, name):
    return message(id=request_id, method="tools/call", params={"name": name})


def ping(request_id):
    return message(id=request_id, method="ping")


@both_ways
async def test_an_agents_batch_is_answered_as_one(start, home, target, prefix):
    await start({"s": carrier()})
    notice = message(method="notifications/roots/list_changed")
    async with batching_agent(home, target) as exchange:
        batch = [
            call("a", f"{prefix}about"),
            notice,
            ping(2),
            ping(2),
            7,
            message(id=3, method="x"),
        ]
        replies = await exchange(batch)
        by_id = {each["id"]: each for each in replies}
        assert len(replies) == 5
        assert "pid" in data_of(by_id["a"]["result"])
        assert by_id[2]["result"] == {}
        assert [by_id[key]["error"]["code"] for key in (3, None)] == [-32601, -32600]
        assert (await exchange([notice], ping(4)))["id"] == 4
        assert (await exchange([]))["error"]["code"] == -32600
        cancel = message(method="notifications/cancelled", params={"requestId": 5})
        replies = await exchange([call(5, f"{prefix}hang"), ping(6)], cancel)
        assert [each["id"] for each in replies] == [6]


async def test_a_later_revision_has_no_batches(start, home):
    await start({"s": carrier()})
    async with batching_agent(home, "s", "2025-06-18") as exchange:
        assert (await exchange([ping(1)]))["error"]["code"] == -32600


async def test_a_batch_is_answered_whole_when_the_service_dies(home):
    write_config(home, {"s": carrier(supports_parallel_tool_calls=True)})
    async with batching_agent(home, "s") as exchange:
        assert (await exchange([call(1, "hang"), ping(2)], call(3, "about")))["id"] == 3
        psutil.Process(int(launch.read_address(home)["pid"])).kill()
        by_id = {each["id"]: each["result"] for each in await exchange()}
        assert "may have run" in text_of(by_id.pop(1))
        assert by_id == {2: {}}
        assert await exchange([ping(4)]) == [message(id=4, result={})]


class Batching(BaseHTTPRequestHandler):
    """Wraps every reply in a batch, as JSON or as an event."""

    def do_POST(self):
        got = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        batch = []
        if got.get("method") == "tools/call":
            log = {"level": "info", "data": "in a batch", "_meta": META}
            batch = [message(id=got["id"], result=said("batched"))]
            batch.append(message(method="notifications/message", params=log))
        elif "id" in got:
            batch = [message(id=got["id"], **answer(0, got["method"], got.get("params", {})))]
        as_json = self.path == "/json"
        body = json.dumps(batch, indent=1) if as_json else f"data: {json.dumps(batch)}\r\n\r\n"
        self.send_response(200 if batch else 202)
        self.send_header("Content-Type", "application/json" if as_json else "text/event-stream")
        self.end_headers()
        self.wfile.write(body.encode() if batch else b"")

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("way", ["stdio", "json", "events"])
async def test_a_servers_batch_is_read(start, home, way):
    with ThreadingHTTPServer(("127.0.0.1", 0), Batching) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            url = f"http://127.0.0.1:{http.server_port}/{way}"
            panel = await start({"s": carrier() if way == "stdio" else {"url": url}})
            async with raw_agent(home, "s") as agent:
                assert await agent.data("batched") == "batched"
                [log] = await eventually(lambda: agent.heard("notifications/message"))
                assert log == {"level": "info", "data": "in a batch", "_meta": META}
            assert "[stdout]" not in str(await panel.logs("s"))
        finally:
            http.shutdown()
