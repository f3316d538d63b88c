import asyncio
import contextlib
import json
import threading
from subprocess import DEVNULL, PIPE

import pytest
from websockets.asyncio.server import serve

from hermes_desktop.model.rate import RateWindow
from tests.support.agents import raw_agent
from tests.support.model import scripted_model, tool_call
from tests.support.servers import everything_over, journal, node, puppet
from tests.support.waiting import eventually

SAMPLING, FORM = "sampling/createMessage", "elicitation/create"
HELLO = {"role": "user", "content": {"type": "text", "text": "hello"}}
QUESTION = {
    "message": "Who?",
    "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}},
}
TOOLS = [{"name": "look", "inputSchema": {"type": "object"}}]
TOOL_ROUND = [
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "1", "name": "look", "input": {"q": 1}}],
    },
    {
        "role": "user",
        "content": [{"type": "tool_result", "toolUseId": "1", "content": [HELLO["content"]]}],
    },
]


@pytest.fixture
def model():
    def reply(request):
        return (
            tool_call("look", q=2)
            if request.get("tool_choice") == "auto"
            else {"content": "the model's"}
        )

    with scripted_model(reply) as (url, requests):
        yield (
            {"provider": "custom", "default": "usual", "base_url": url, "api_key": "k" * 9},
            requests,
        )


def sampling(**params):
    return {"method": SAMPLING, "params": {"messages": [HELLO], "maxTokens": 9000, **params}}


def agents_answer(request):
    if request["method"] == FORM:
        return {"action": "accept", "content": {"name": "the agent's"}}
    return {"role": "assistant", "model": "own", "content": {"type": "text", "text": "the agent's"}}


async def answer_in_the_window(panel, **answer):
    (question,) = await eventually(lambda: [q for u in panel.updates for q in u.questions or ()])
    await panel.answer(question.id, answer)
    panel.updates.clear()
    return question


async def test_the_model_is_the_configured_one_else_the_hint_else_the_default(start, model):
    settings, requests = model
    panel = await start(
        {"p": puppet(), "fixed": puppet(sampling={"model": "mine"})}, model=settings
    )
    hinted = sampling(modelPreferences={"hints": [{"name": "hinted"}]})
    for server, request in (("fixed", hinted), ("p", hinted), ("p", sampling(maxTokens=-1))):
        assert (await panel.data(server, "ask", **request))["result"]["content"][
            "text"
        ] == "the model's"
    assert [(each["model"], each["max_tokens"]) for each in requests] == [
        (name, 4096) for name in ("mine", "hinted", "usual")
    ]
    assert requests[0]["authorization"] == "Bearer kkkkkkkkk"
    counted = (await panel.server("p")).sampling
    assert (counted.requests, counted.errors, counted.tokens) == (2, 0, 14)
    assert len(await panel.timeline("p", "sampling")) == 2


async def test_images_tool_use_and_tool_results_are_converted_both_ways(start, model):
    settings, requests = model
    panel = await start({"p": puppet()}, model=settings)
    image = {"role": "user", "content": {"type": "image", "mimeType": "image/png", "data": "AA=="}}
    request = sampling(
        messages=[image, *TOOL_ROUND], tools=TOOLS, toolChoice={"mode": "auto"}, systemPrompt="S"
    )
    result = (await panel.data("p", "ask", **request))["result"]
    assert (result["stopReason"], result["content"][0]["input"]) == ("toolUse", {"q": 2})
    system, shown, called, answered = requests[0]["messages"]
    assert system == {"role": "system", "content": "S"}
    assert shown["content"][0]["image_url"]["url"] == "data:image/png;base64,AA=="
    assert json.loads(called["tool_calls"][0]["function"]["arguments"]) == {"q": 1}
    assert answered == {"role": "tool", "tool_call_id": "1", "content": "hello"}


@pytest.mark.parametrize(
    ("limits", "allowed", "refused", "why"),
    [
        ({"max_rpm": 1}, sampling(), sampling(), "1 requests a minute"),
        ({"max_tool_rounds": 0}, sampling(), sampling(tools=TOOLS), "0 rounds"),
        (
            {"max_tool_rounds": 1},
            sampling(messages=TOOL_ROUND),
            sampling(messages=TOOL_ROUND * 2),
            "1 rounds",
        ),
        (
            {"allowed_models": ["usual"]},
            sampling(),
            sampling(modelPreferences={"hints": [{"name": "x"}]}),
            "x is not allowed",
        ),
    ],
)
async def test_the_limits_hold_whoever_answers(start, home, model, limits, allowed, refused, why):
    panel = await start({"p": puppet(sampling=limits)}, model=model[0])
    async with raw_agent(home, "p", can={"sampling": {"tools": {}}}, answer=agents_answer) as agent:
        source = "the model's" if "allowed_models" in limits else "the agent's"
        assert (await agent.data("ask", **allowed))["result"]["content"]["text"] == source
        assert why in (await agent.data("ask", **refused))["error"]["message"]
    assert (await panel.server("p")).sampling.errors == 1


def test_the_rate_window_slides():
    times = iter([0, 30, 59, 60, 61, 90])
    window = RateWindow(60, lambda: next(times))
    assert [window.admit(2) for _ in range(6)] == [True, True, False, True, False, True]


async def test_without_a_model_the_server_and_the_user_are_told_what_to_set(start):
    panel = await start({"p": puppet(), "off": puppet(sampling={"enabled": False})})
    assert "mcp.desktop.model" in (await panel.data("p", "ask", **sampling()))["error"]["message"]
    assert "mcp.desktop.model" in (await panel.warned("sampling"))[0].message.text
    assert "error" in await panel.data("off", "ask", **sampling())


async def test_a_model_that_does_not_answer_times_out(start):
    released = threading.Event()
    with scripted_model(lambda request: {"content": str(released.wait())}) as (url, _):
        mine = {"desktop": {"model": {"base_url": url, "model": "m"}}}
        panel = await start({"p": puppet(sampling={"timeout": 0.3})}, mcp=mine)
        assert "within 0.3 s" in (await panel.data("p", "ask", **sampling()))["error"]["message"]
        released.set()


async def test_a_form_goes_to_the_window_and_with_nobody_there_is_declined(start):
    panel = await start({"p": puppet()})
    assert await panel.data("p", "ask", method=FORM, params=QUESTION) == {
        "result": {"action": "decline"}
    }
    await panel.subscribe(True)
    link = {"mode": "url", "message": "Pay", "url": "https://pay.example", "elicitationId": "1"}
    for params, kind, content in ((QUESTION, "form", {"name": "Ada"}), (link, "url", None)):
        call = asyncio.create_task(panel.data("p", "ask", method=FORM, params=params))
        assert (await answer_in_the_window(panel, action="accept", content=content)).kind == kind
        assert (await call)["result"].get("content") == content


async def test_a_question_that_could_be_for_either_of_two_agents_goes_to_neither(
    start, home, model, tmp_path
):
    log = tmp_path / "journal"
    await start({"p": puppet({"journal": log}, supports_parallel_tool_calls=True)}, model=model[0])
    options = {"can": {"sampling": {}, "elicitation": {}}, "answer": agents_answer}
    async with raw_agent(home, "p", **options) as one, raw_agent(home, "p", **options) as two:
        assert "the agent's" in str(await one.data("ask", method=FORM, params=QUESTION))
        busy = two.begin("tools/call", name="hang")
        await eventually(lambda: "hang" in journal(log, "call"))
        assert "the model's" in str(await one.data("ask", **sampling()))
        # The server may still be at work on a call that was cancelled.
        two.send(method="notifications/cancelled", params={"requestId": busy})
        await eventually(lambda: journal(log, "notifications/cancelled"))
        assert "decline" in str(await one.data("ask", method=FORM, params=QUESTION))
        assert not two.heard(FORM) + two.heard(SAMPLING) + one.heard(SAMPLING)


async def test_progress_follows_a_stateless_call_that_is_repeated_with_answers(start, home):
    await start({"p": puppet()})
    stamp = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    }
    call = {"name": "ask", "arguments": {"method": FORM, "params": QUESTION, "progress": 1}}
    async with raw_agent(home, "p") as agent:
        first = await agent.request("tools/call", **call, _meta=stamp | {"progressToken": "first"})
        await agent.request(
            "tools/call",
            **call,
            _meta=stamp | {"progressToken": "second"},
            requestState=first["result"]["requestState"],
            inputResponses={key: {"action": "decline"} for key in first["result"]["inputRequests"]},
        )
        heard = agent.heard("notifications/progress")
    assert [each["progressToken"] for each in heard] == ["second"]


async def test_configured_roots_are_answered(start, tmp_path):
    panel = await start({"p": puppet(desktop={"roots": [str(tmp_path)]})})
    answer = await panel.data("p", "ask", method="roots/list")
    assert answer["result"] == {"roots": [{"uri": tmp_path.as_uri()}]}


@contextlib.asynccontextmanager
async def everything_at(transport):
    """supergateway rewrites the ids of replies to a server, so WebSocket gets a plain bridge."""

    async def bridge(link):
        server = await asyncio.create_subprocess_exec(
            *node("mcp-server-everything", "stdio"), stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )

        async def outwards():
            while line := await server.stdout.readline():
                await link.send(line, text=True)

        pump = asyncio.create_task(outwards())
        async for frame in link:
            server.stdin.write(frame.encode() + b"\n")
        pump.cancel()
        server.kill()
        await server.wait()

    if transport == "sse":
        with everything_over("sse") as url:
            yield url
    else:
        async with serve(bridge, "127.0.0.1", 0, subprotocols=["mcp"]) as listener:
            yield f"ws://127.0.0.1:{listener.sockets[0].getsockname()[1]}"


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["sse", "websocket"])
async def test_server_everything_samples_and_asks_over_the_other_transports(
    start, model, transport
):
    async with everything_at(transport) as url:
        panel = await start({"all": {"url": url, "transport": transport}}, model=model[0])
        await panel.subscribe(True)
        assert "the model's" in await panel.text("all", "trigger-sampling-request", prompt="x")
        call = asyncio.create_task(panel.text("all", "trigger-elicitation-request"))
        await answer_in_the_window(panel, action="accept", content={"name": "Ada"})
        assert "Ada" in await call
