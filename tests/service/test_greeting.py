"""What a client tells the service as it connects: its version, and as few variables as will do."""

import asyncio
import json

import pytest

from hermes_desktop.control import launch
from hermes_desktop.control.client import connect
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import PanelError
from hermes_desktop.rpc.peer import Peer
from hermes_desktop.service.api.state import Reading
from tests.support.agents import raw_agent
from tests.support.panel import cli, cli_json, text_of, write_config
from tests.support.servers import puppet


@pytest.fixture
def heard(monkeypatch):
    """Every byte that reaches this process on a stream, and so all that the service is sent."""
    chunks = []

    def overhear(kind, name):
        take = getattr(kind, name)
        monkeypatch.setattr(
            kind, name, lambda it, data: (chunks.append(bytes(data)), take(it, data))
        )

    overhear(asyncio.StreamReader, "feed_data")
    overhear(Peer, "_arrived")  # Whole lines skip the reader.
    return lambda: b"".join(chunks).decode()


async def test_a_command_sends_only_the_variables_that_the_config_names(start, home, heard):
    await start({"p": puppet(env={"A": "${WANTED}"})}, look=False)
    done = await asyncio.to_thread(
        cli, home, "call", "p", "info", WANTED="wanted-value", UNRELATED="unrelated-value"
    )
    assert json.loads(done.stdout)["env"]["A"] == "wanted-value"
    assert "wanted-value" in heard()
    assert "unrelated-value" not in heard()


async def test_a_relay_sends_a_variable_once_the_config_names_it(start, home, heard):
    panel = await start({"p": puppet(), "q": puppet(env={"A": "${OF_ANOTHER}"})}, look=False)
    own = {"LATER": "later-value", "OF_ANOTHER": "another-value"}
    async with raw_agent(home, "p", env=own) as agent:
        await agent.call("echo")
        assert "later-value" not in heard()
        write_config(home, {"p": puppet(env={"A": "${LATER}"})})
        await panel.reload()
        assert (await agent.data("info"))["env"]["A"] == "later-value"
        assert [each for each in agent.received if "variables" in each.get("method", "")] == []
    assert "another-value" not in heard()


async def test_an_added_or_tried_server_gets_the_front_ends_variable(start, monkeypatch):
    panel = await start({})
    monkeypatch.setenv("TRIED", "1")
    monkeypatch.setenv("ADDED", "added-value")
    assert (await panel.try_draft(Draft("t", puppet(env={"A": "a${TRIED}"})))).problem is None
    await panel.add("p", puppet(env={"A": "${ADDED}"}))
    assert (await panel.data("p", "info"))["env"]["A"] == "added-value"


@pytest.mark.not_on_windows("The first version never ran on Windows")
async def test_a_relay_of_the_first_version_still_works(start, home):
    await start({"p": puppet(env={"A": "${OWN}"})}, look=False)
    reader, writer = await asyncio.open_unix_connection(launch.read_address(home)["socket"])
    greeting = {"role": "relay", "api": 1, "server": "p", "environ": {"OWN": "own-value"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "info"}}
    writer.write(f"{json.dumps(greeting)}\n{json.dumps(call)}\n".encode())
    assert await reader.readline() == b"\n"
    reply = json.loads(await reader.readline())
    writer.close()
    assert json.loads(text_of(reply["result"]))["env"]["A"] == "own-value"


async def test_the_service_turns_an_older_front_end_away(start, home, monkeypatch):
    await start({})
    monkeypatch.setattr(launch, "API_VERSION", launch.API_VERSION - 1)
    with pytest.raises(PanelError, match="from a newer Hermes Desktop"):
        await connect(home)


async def test_a_front_end_that_may_not_start_the_service_names_an_older_one(
    start, home, monkeypatch
):
    async def ping_of_version_1(self):
        return None

    await start({})
    monkeypatch.setattr(Reading, "ping", ping_of_version_1)
    with pytest.raises(PanelError, match=r"older Hermes Desktop.*service stop"):
        await connect(home, start=False)


def test_a_service_with_an_older_api_is_replaced_even_in_the_same_release(home):
    cli(home, "service", "start")
    address = launch.read_address(home)
    del address["api"]
    (home.data / launch.ADDRESS_FILE).write_text(json.dumps(address))
    cli(home, "list")
    assert cli_json(home, "service", "status")["pid"] != int(address["pid"])
