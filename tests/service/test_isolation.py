"""One agent's call, one slip in a file or one night's sleep is nobody else's failure."""

import asyncio
import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop.connection.breaker import Breaker
from hermes_desktop.control import launch
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.timing import Timing
from hermes_desktop.vault import redaction
from tests.support.agents import raw_agent
from tests.support.panel import text_of, write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.waiting import eventually


@pytest.fixture
def log(tmp_path):
    return tmp_path / "journal"


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


async def begin_slow_call(agent, log, gate):
    slow = agent.begin("tools/call", name="sleep", arguments={"until": str(gate)})
    await eventually(lambda: journal(log, "call"))
    return slow


async def test_a_quick_call_waits_for_a_server_that_works_past_anothers_timeout(start, home, log):
    panel = await start({"p": puppet({"journal": log, "one_at_a_time": True}, timeout=1)})
    async with raw_agent(home, "p") as slow, raw_agent(home, "p") as quick:
        first = slow.begin("tools/call", name="sleep", arguments={"seconds": 3.5})
        await eventually(lambda: journal(log, "call"))
        assert text_of(await quick.call("echo", text="in turn")) == "in turn"
        assert "timed out" in text_of((await slow.reply(first))["result"])
    assert (await panel.server("p")).breaker.failures == 0


async def test_an_agent_that_quits_in_a_slow_call_opens_no_breaker(start, home, log):
    panel = await start({"p": puppet({"journal": log, "one_at_a_time": True}, timeout=1)})
    async with raw_agent(home, "p") as others, raw_agent(home, "p") as quitter:
        quitter.begin("tools/call", name="sleep", arguments={"seconds": 4.5})
        await eventually(lambda: journal(log, "call"))
        quitter.process.kill()
        answers = await asyncio.gather(*(others.call("echo") for _ in range(4)))
    assert list(map(text_of, answers)) == ["echo"] * 4
    assert await panel.timeline("p", "breaker") == []


async def test_the_wait_for_a_server_that_never_comes_back_is_bounded(start):
    server = puppet({"one_at_a_time": True}, timeout=0.2)
    panel = await start({"p": server}, timing=Timing(aftermath=0.2))
    for tool in ("hang", "echo", "echo"):
        with pytest.raises(PanelError, match="timed out"):
            await panel.call("p", tool, {})
    assert (await panel.server("p")).breaker.state == "open"


async def test_agents_take_turns_however_many_calls_one_has_queued(start, home, log, gate):
    await start({"p": puppet({"journal": log})})
    async with raw_agent(home, "p") as greedy, raw_agent(home, "p") as modest:
        await begin_slow_call(greedy, log, gate)
        ids = [greedy.begin("tools/call", name="echo", arguments={"id": n}) for n in range(4)]
        greedy.send(method="notifications/cancelled", params={"requestId": ids[1]})
        await greedy.request("ping")
        modest.begin("tools/call", name="info")
        await modest.request("ping")
        gate.touch()
        await greedy.reply(ids[-1])
    assert journal(log, "call") == ["sleep", "info", "echo 0", "echo 2", "echo 3"]


SLIPS = {
    "misspelt key": lambda home: home.config.write_text(
        home.config.read_text().replace("command:", "comand:")
    ),
    "no config": lambda home: home.config.unlink(),
    "empty dotenv": lambda home: home.dotenv.write_text(""),
}


@pytest.mark.parametrize("slip", SLIPS)
async def test_a_brief_slip_in_a_file_ends_no_running_call(start, home, log, gate, slip):
    home.dotenv.write_text("NEEDED=yes\n")
    panel = await start({"p": puppet({"journal": log}, env={"A": "${NEEDED}"})})
    good = {path: path.read_text() for path in (home.config, home.dotenv)}
    async with raw_agent(home, "p") as agent:
        slow = await begin_slow_call(agent, log, gate)
        SLIPS[slip](home)
        await panel.reload()
        for path, text in good.items():
            path.write_text(text)
        await panel.reload()
        gate.touch()
        assert "together" in text_of((await agent.reply(slow))["result"])
        assert text_of(await agent.call("echo")) == "echo"
    assert (journal(log, "call"), len(journal(log, "start"))) == (["sleep", "echo"], 1)


async def test_a_lasting_change_waits_for_the_running_call_and_binds_the_next(
    start, home, log, gate
):
    parallel = {"supports_parallel_tool_calls": True}
    panel = await start({"p": puppet({"journal": log}, env={"A": "old"}, **parallel)})
    async with raw_agent(home, "p") as agent:
        slow = await begin_slow_call(agent, log, gate)
        write_config(home, {"p": puppet({"journal": log}, env={"A": "new"}, **parallel)})
        await panel.reload()
        following = agent.begin("tools/call", name="info")
        await agent.request("ping")
        gate.touch()
        assert "together" in text_of((await agent.reply(slow))["result"])
        assert '"A": "new"' in text_of((await agent.reply(following))["result"])


async def test_a_removed_server_lists_nothing_at_once_and_goes_after_its_call(
    start, home, log, gate
):
    panel = await start({"p": puppet({"journal": log})})
    async with raw_agent(home, "p") as agent:
        slow = await begin_slow_call(agent, log, gate)
        await panel.remove("p")
        assert await agent.tool_names() == []
        assert (await agent.call("echo"))["isError"]
        gate.touch()
        assert "together" in text_of((await agent.reply(slow))["result"])
        await eventually(lambda: not is_alive(journal(log, "start")[0]))
        assert await panel.servers() == []


async def test_an_answer_that_came_while_the_service_was_stopped_is_delivered(home, log, gate):
    write_config(home, {"p": puppet({"journal": log}, timeout=2)})
    async with raw_agent(home, "p") as agent:
        slow = await begin_slow_call(agent, log, gate)
        service = psutil.Process(int(launch.read_address(home)["pid"]))
        service.suspend()
        try:
            gate.touch()
            await asyncio.sleep(3)  # The night itself, which must outlast the timeout.
        finally:
            service.resume()
        assert "together" in text_of((await agent.reply(slow))["result"])


def test_the_breakers_pause_ignores_the_wall_clock():
    breaker = Breaker(60)
    for _ in range(3):
        breaker.failed(say("It hung"))
    assert breaker._clock is time.monotonic
    assert 0 < breaker.view(lambda: 1000).trial_at - 1000 <= 60


async def test_a_huge_error_arrives_whole_and_a_huge_log_message_cut(start, home):
    await start({"p": puppet()})
    words = "plain words " * 200_000 + "password=hunter2"
    async with raw_agent(home, "p") as agent:
        assert text_of(await agent.call("fail", text=words)) == words.replace(
            "hunter2", "[REDACTED]"
        )
        await agent.call("emit", log=words)
    assert agent.heard("notifications/message")[0]["data"] == words[:20_000] + " [cut]"


async def test_a_blocked_host_is_found_among_thousands_of_links(start):
    security = {"url_filters": {"blocked_domains": ["bad.test"]}}
    panel = await start({"p": puppet()}, mcp={"security": security})
    links = " ".join(f"https://h{number}.test/" for number in range(5000))
    assert await panel.text("p", "echo", text=links) == links
    with pytest.raises(PanelError, match=r"blocks bad\.test"):
        await panel.call("p", "echo", {"text": f"{links} https://bad.test/"})


PIECES = ["Bearer ", "token=", '"secret": "', "sk-", "://u:", "@", '"', " ", "abc", "${", "x" * 40]


@given(st.integers(0, 120), st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_long_text_is_masked_as_short_text_is_wherever_a_window_ends(before_the_end, piece):
    padding = " " * (redaction._WINDOW - before_the_end)
    redact = redaction.Redactor()
    assert redact(padding + piece + padding) == redaction._SHAPES.sub(
        redaction._mask, padding + piece + padding
    )
