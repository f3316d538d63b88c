import asyncio

import pytest
from mcp.client.session import ClientSession
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError

from hermes_desktop.connection.results import MalformedReply
from tests.support.dispatching import dispatcher_and_outbox, running_dispatcher


async def outcome_of(reply, spell=int):
    async with running_dispatcher() as (dispatcher, sent):
        call = asyncio.create_task(dispatcher.send_raw_request("ping", {}))
        request = await sent.get()
        assert "params" not in request
        assert dispatcher.receive({"jsonrpc": "2.0", "id": spell(request["id"]), **reply})
        return (await asyncio.gather(call, return_exceptions=True))[0]


async def test_a_reply_may_spell_its_id_as_text_and_carry_an_empty_error():
    assert await outcome_of({"result": {"a": 1}}, str) == {"a": 1}
    assert await outcome_of({"result": {}, "error": {"code": 0, "message": ""}}) == {}


async def test_an_error_reply_arrives_whole():
    error = await outcome_of({"error": {"code": 5, "message": "no", "data": [1]}})
    assert (type(error), error.code, error.message, error.data) == (MCPError, 5, "no", [1])


@pytest.mark.parametrize("reply", [{}, {"result": 1}, {"error": "no"}, {"error": {"code": "x"}}])
async def test_a_broken_reply_fails_its_request(reply):
    assert isinstance(await outcome_of(reply), MalformedReply)


@pytest.mark.parametrize("announced", [True, False])
async def test_a_request_that_is_given_up_is_cancelled_unless_that_is_forbidden(announced):
    async with running_dispatcher() as (dispatcher, sent):
        with pytest.raises(RequestTimeoutError):
            await dispatcher.send_raw_request(
                "m", None, {"timeout": 0, "cancel_on_abandon": announced}
            )
    methods = [sent.get_nowait()["method"] for _ in range(sent.qsize())]
    assert methods == ["m"] + ["notifications/cancelled"] * announced


async def test_hanging_up_fails_open_and_later_requests():
    async with running_dispatcher() as (dispatcher, sent):
        call = asyncio.create_task(dispatcher.send_raw_request("m", None))
        await sent.get()
        dispatcher.hang_up()
        for request in (call, dispatcher.send_raw_request("m", None)):
            with pytest.raises(ConnectionClosedError):
                await request
        assert sent.empty()


async def test_requests_that_come_before_the_session_are_answered():
    dispatcher, sent = dispatcher_and_outbox()
    dispatcher.receive({"jsonrpc": "2.0", "id": 1, "method": "ping"})
    dispatcher.receive({"jsonrpc": "2.0", "id": 2, "method": "unknown"})
    async with ClientSession(dispatcher=dispatcher):
        assert await sent.get() == {"jsonrpc": "2.0", "id": 1, "result": {}}
        assert (await sent.get())["error"]["code"] == -32601


@pytest.mark.parametrize(
    "line", [[], {"method": "GET", "id": 1}, {"jsonrpc": "2.0"}, {"jsonrpc": "2.0", "method": 1}]
)
async def test_other_json_is_left_to_the_log_and_gets_no_answer(line):
    async with running_dispatcher() as (dispatcher, sent):
        assert not dispatcher.receive(line)
    assert sent.empty()
