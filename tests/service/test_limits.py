"""Past a limit, the answer is quick and names it, and the next call works."""

import json

import pytest

from hermes_desktop.model import limits
from hermes_desktop.model.messages import PanelError
from tests.connection.test_transports import minimal_server
from tests.support.agents import raw_agent
from tests.support.model import http_stand_in
from tests.support.panel import text_of, write_config
from tests.support.servers import puppet


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


def deep_result(levels):
    return f'{{"content":[],"structuredContent":{nested(levels)}}}'


async def test_an_oversized_request_is_refused_and_puts_no_call_in_doubt(home):
    write_config(home, {"p": puppet()})
    async with raw_agent(home, "p") as agent:
        result = await agent.call("echo", text="x" * limits.MESSAGE_BYTES)
        assert result["isError"]
        assert "over 64 MB, so nothing was run" in text_of(result)
        assert text_of(await agent.call("echo")) == "echo"


@pytest.mark.parametrize("levels", [300, 800, 100_000])
@pytest.mark.parametrize(
    "form", ['{"jsonrpc":"2.0","id":"d",%s}\n', '{%s,"jsonrpc":"2.0","id":"d"}\n']
)
async def test_a_request_nested_too_deeply_is_answered(home, levels, form):
    write_config(home, {"p": puppet()})
    call = f'"method":"tools/call","params":{{"name":"echo","arguments":{nested(levels)}}}'
    async with raw_agent(home, "p") as agent:
        agent.process.stdin.write((form % call).encode())
        assert "nested" in json.dumps(await agent.reply("d"))
        assert text_of(await agent.call("echo", a=json.loads(nested(240)))) == "echo"


@pytest.mark.parametrize("levels", [300, 100_000])
async def test_a_local_result_nested_too_deeply_fails_at_once(start, levels):
    panel = await start({"p": puppet()})
    with pytest.raises(PanelError, match="nested too deeply"):
        await panel.call("p", "emit", {"raw_result": deep_result(levels)})
    assert "structuredContent" in await panel.call("p", "emit", {"raw_result": deep_result(245)})


@pytest.mark.parametrize("levels", [300, 100_000])
async def test_a_remote_result_nested_too_deeply_fails_at_once(start, levels):
    def answer(handler, message):
        if message.get("method") != "tools/call":
            return minimal_server(handler, message)
        reply = f'{{"jsonrpc":"2.0","id":{message["id"]},"result":{deep_result(levels)}}}'
        return 200, "application/json", reply

    with http_stand_in(answer) as url:
        panel = await start({"s": {"url": url}})
        with pytest.raises(PanelError, match="nested"):
            await panel.call("s", "seen", {})
