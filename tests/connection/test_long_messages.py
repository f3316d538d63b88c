"""Long messages are parsed, checked and written in slices, and nothing of them is lost."""

import contextlib
import json
import sys

import pytest
from websockets.asyncio.server import serve

from tests.support import bulky
from tests.support.agents import raw_agent
from tests.support.model import http_stand_in
from tests.support.panel import text_of
from tests.support.servers import entry

MANY = 9_000
"""Enough for each shape to be a long message."""


def over_http(handler, request):
    if len(messages := bulky.answers(request)) == 1:
        return 200, "application/json", json.dumps(messages[0])
    return (200 if messages else 202), *as_events(messages)


def only_events(handler, request):
    return (200 if (messages := bulky.answers(request)) else 202), *as_events(messages)


def as_events(messages):
    return "text/event-stream", "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in messages)


async def over_websocket(link):
    async for frame in link:
        for message in bulky.answers(json.loads(frame)):
            await link.send(json.dumps(message))


async def test_every_shape_arrives_whole_and_in_order_on_every_transport(start, home):
    async with contextlib.AsyncExitStack() as stack:
        listening = serve(over_websocket, "127.0.0.1", 0, subprotocols=["mcp"])
        port = (await stack.enter_async_context(listening)).sockets[0].getsockname()[1]
        servers = {
            "stdio": entry([sys.executable, "-S", bulky.__file__]),
            "json": {"url": stack.enter_context(http_stand_in(over_http))},
            "events": {"url": stack.enter_context(http_stand_in(only_events))},
            "websocket": {"url": f"ws://127.0.0.1:{port}"},
        }
        await start(servers)
        agent = await stack.enter_async_context(raw_agent(home, "--all"))

        async def send(server, shape, count=MANY):
            agent.received.clear()
            arguments = {"shape": shape, "count": count}
            return await agent.request("tools/call", name=f"mcp_{server}_send", arguments=arguments)

        for name in servers:
            result = (await send(name, "rows"))["result"]
            assert result["structuredContent"] == {"rows": bulky.rows(MANY)}
            assert (await send(name, "error"))["error"] == {
                "code": 7,
                "message": "No. token=[REDACTED]",
                "data": bulky.rows(MANY),
            }
            for shape, count in (("log", MANY), ("batch", MANY), ("batch", 1)):
                assert text_of((await send(name, shape, count))["result"]) == "done"
                first, second = (each["data"] for each in agent.heard("notifications/message"))
                assert second == "then"
                if count == 1:
                    assert first == bulky.rows(1)
                else:
                    assert first.startswith('[{"number":0,"words":["é","]}"]},')
                    assert first.endswith(" [cut]")
        content = (await send("stdio", "odd blocks"))["result"]["content"]
        assert content == [*bulky.blocks(MANY), bulky.text("5")]


@pytest.mark.parametrize("ending", ["\\n", ""])
async def test_a_long_reply_outlives_its_server(start, ending):
    program = f"""
import json, sys
sys.path.insert(0, sys.argv[1])
import bulky
for line in sys.stdin:
    for message in bulky.answers(json.loads(line)):
        print(json.dumps(message), end="{ending}" if "tools/call" in line else "\\n", flush=True)
    if "tools/call" in line:
        break
"""
    folder = bulky.__file__.removesuffix("bulky.py")
    panel = await start({"p": entry([sys.executable, "-S", "-c", program, folder])})
    result = await panel.call("p", "send", {"shape": "blocks", "count": MANY})
    assert result["content"] == bulky.blocks(MANY)
