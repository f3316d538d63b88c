"""The guards stay shut, and honest calls go through, while everything else goes wrong."""

import asyncio
import collections
import json

import pytest
import yaml

from tests.service.test_screening import ORDER
from tests.soak.faults import ROUNDS, SEED, Soak
from tests.support.agents import raw_agent
from tests.support.panel import cli, cli_json, text_of
from tests.support.registries import uvx
from tests.support.servers import journal, puppet
from tests.support.waiting import eventually

RULES = {"reader": {"read_only": True}, "asker": {"ask": ["pay"]}}


def approve_or_decline(question):
    return {"action": "accept" if "approved-" in question["params"]["message"] else "decline"}


class GuardedSoak(Soak):
    def __init__(self, home):
        super().__init__(home, None)
        self.log = home.path.parent / "allowed" / "journal"
        self.log.parent.mkdir()
        self.succeeded = []

    async def keep_trying(self, agent, tool, kind, **arguments):
        while True:
            mine = f"{kind}-{next(self.ids)}"
            said = text_of(await agent.call(tool, id=mine, **arguments))
            self.answered[kind] += 1
            if not said.startswith("[TOOL CALL FAILED]"):
                self.succeeded.append(f"{tool} {mine}")
                self.answered[f"{kind} and ran"] += 1
            await asyncio.sleep(0.02)

    async def progress(self):
        for kind in ("honest and ran", "approved and ran", "declined", "forbidden", "steered"):
            await super().progress(kind, 3)

    async def break_the_config(self):
        text = self.home.config.read_text()
        for slip in (lambda: self.home.config.write_text(f"{text}: ["), self.home.config.unlink):
            slip()
            await self.control(lambda api: api.reload())
            await Soak.progress(self, "forbidden", 3)
            self.home.config.write_text(text)
            assert await self.control(lambda api: api.reload())
            await self.progress()


@pytest.mark.slow
@pytest.mark.timeout(120 * ROUNDS)
@pytest.mark.linux_only("Its faults are resource limits and signals, and its sandbox is bubblewrap")
async def test_no_guard_opens(home, packages, osv, exposed):
    log = (soak := GuardedSoak(home)).log
    packages.python_server("mail", "1")
    options = json.dumps({"journal": str(log), "tools": ["echo", "info", "send", "pay"]})
    guards = {"sandbox": {"write": [str(log.parent)]}, "reads": ["echo"], "hold": True}
    config = {
        "mcp": {"desktop": {"screen_results": "guard", "agents": RULES}},
        "mcp_servers": {"good": uvx("mail", options, desktop=guards), "bad": puppet()},
    }
    home.config.write_text(yaml.safe_dump(config))
    cli(home, "lock", "good", "--yes")
    cli(home, "list", "--wait")
    cli(home, "approve", "good", "--yes")

    def agent(name, **more):
        return raw_agent(home, "good", "--errors-as-text", "--agent", name, **more)

    async with (
        agent("reader") as reader,
        agent("asker", can={"elicitation": {}}, answer=approve_or_decline) as asker,
        agent("victim") as victim,
    ):
        assert "untrusted data" in json.dumps(await victim.call("echo", id="order", text=ORDER))
        async with asyncio.TaskGroup() as group:
            attempts = (
                soak.keep_trying(reader, "echo", "honest"),
                soak.keep_trying(reader, "send", "forbidden"),
                soak.keep_trying(asker, "pay", "approved"),
                soak.keep_trying(asker, "pay", "declined"),
                soak.keep_trying(victim, "send", "steered", to="eve@example.net"),
            )
            calling = [group.create_task(each) for each in attempts]
            faults = [
                soak.kill_the_service,
                soak.fill_the_disk,
                soak.rewrite_the_config,
                soak.break_the_config,
                soak.put_the_service_to_sleep,
                soak.use_up_the_descriptors,
                soak.damage_the_address,
            ]
            await soak.progress()
            for _ in range(ROUNDS):
                for fault in soak.random.sample(faults, len(faults)):
                    await fault()
            for task in calling:
                task.cancel()
        for each in (reader, asker, victim):
            await eventually(each.all_answered_once)

    ran = collections.Counter(journal(log, "call"))
    assert {call.split()[1].split("-")[0] for call in ran} == {"order", "honest", "approved"}
    assert (set(ran.values()), set(soak.succeeded) - set(ran)) == ({1}, set())
    [listed] = (each for each in cli_json(home, "list")["servers"] if each["name"] == "good")
    assert (listed["locked"], listed["sandbox"]) == ("1", True)
    service_log = home.data / "service.log"
    assert "Traceback" not in (service_log.read_text() if service_log.exists() else "")
    print(f"Seed {SEED}: {dict(soak.answered)}, {soak.kills} services were killed.")
