"""Agents call while everything else goes wrong."""

import asyncio
import collections
import contextlib
import os
import time

import psutil
import pytest
import yaml

from tests.soak.faults import DAY, NOTICE, ROUNDS, SEED, Soak
from tests.support.agents import raw_agent
from tests.support.keyring import files_holding
from tests.support.panel import cli, running_panel, text_of, write_config
from tests.support.provider import running_provider, sign_in
from tests.support.servers import is_alive, journal, puppet
from tests.support.waiting import eventually

SECRET = "soak-secret-0123456789"
MARK = "# The user's own comment.\n"


def left_behind(pids):
    """A long run uses every process id, so the account tells whether one is still a server's."""
    running = (each.info for each in psutil.process_iter(["pid", "environ"]))
    ours = (each for each in running if (each["environ"] or {}).get("HOME") == os.environ["HOME"])
    return [each["pid"] for each in ours if str(each["pid"]) in pids]


@pytest.mark.slow
@pytest.mark.timeout(120 * ROUNDS)
@pytest.mark.linux_only(
    "Its faults are resource limits, modes, signals and a locked Secret Service"
)
async def test_nothing_is_lost(home, keyring, exposed):
    log = (soak := Soak(home, keyring)).log
    servers = {
        "good": puppet({"journal": log}),
        "bad": puppet({"journal": log, "children": True}, timeout=0.5),
        "secret": puppet({"journal": log}, env={"TOKEN": "${keyring:token}"}),
    }
    slow = puppet({"journal": log, "one_at_a_time": True}, env={"A": "${NEEDED}"})
    home.dotenv.write_text("NEEDED=yes\n")
    write_config(home, servers | {"slow": slow})
    home.config.write_text(MARK + home.config.read_text())
    cli(home, "secret", "set", "token", stdin=SECRET)
    cli(home, "list", "--wait")
    assert len(left_behind(journal(log, "start") + journal(log, "child"))) == 6
    async with contextlib.AsyncExitStack() as stack:
        agents = {
            name: await stack.enter_async_context(raw_agent(home, name, "--errors-as-text"))
            for name in (*servers, "--all")
        }
        users = [(agents[name], "", name) for name in (*servers, "good")]
        users += [(agents["--all"], f"mcp_{name}_", name) for name in ("good", "bad")]
        async with asyncio.TaskGroup() as group:
            calling = [group.create_task(soak.use(*user, soak.random.random())) for user in users]
            faults = [
                soak.kill_the_service,
                soak.lock_the_keyring,
                soak.fill_the_disk,
                soak.rewrite_the_config,
                soak.slip_in_the_files,
                lambda: soak.with_a_read_only_folder(soak.quit_in_a_slow_call),
                lambda: soak.with_the_clock_moved(DAY, soak.put_the_service_to_sleep),
                soak.use_up_the_descriptors,
                soak.damage_the_address,
                lambda: soak.with_the_clock_moved(-DAY, soak.send_big_texts),
            ]
            for _ in range(ROUNDS):
                for fault in soak.random.sample(faults, len(faults)):
                    await fault()
            await soak.commit_the_remaining_mischief(agents["bad"])
            await soak.progress()
            for task in calling:
                task.cancel()
        for agent in agents.values():
            await eventually(agent.all_answered_once)
    await asyncio.to_thread(cli, home, "service", "stop")

    ran = collections.Counter(journal(log, "call"))
    assert [call for call, times in ran.items() if times > 1] == []
    assert min(soak.answered[name] for name in servers) > 0
    text = home.config.read_text()
    others = {f"other_{number + 1}": "kept" for number in range(soak.rewrites)}
    assert (yaml.safe_load(text), text.startswith(MARK)) == (
        {"mcp_servers": servers | {"slow": slow}, **others},
        True,
    )
    assert (keyring.holds(SECRET), files_holding(home.path, SECRET)) == (True, [])
    await eventually(lambda: not left_behind(journal(log, "start") + journal(log, "child")))
    service_log = home.data / "service.log"
    assert "Traceback" not in (service_log.read_text() if service_log.exists() else "")
    print(f"Seed {SEED}: {len(ran)} calls ran, {soak.kills} services were killed.")


@pytest.mark.slow
@pytest.mark.timeout(120 * ROUNDS)
@pytest.mark.linux_only(
    "Its faults are resource limits, modes, signals and a locked Secret Service"
)
async def test_a_login_that_keeps_being_renewed_outlasts_the_faults(home, keyring):
    with running_provider() as provider:
        # A kill between the provider's answer and the keyring loses a rotated token for anyone.
        provider.control(seconds=2, rotate=False)
        write_config(home, {"cloud": provider.entry(), "bad": puppet()})
        async with running_panel(home) as panel:
            await sign_in(panel, "cloud")
        soak = Soak(home, keyring)

        async def is_answered():
            return text_of(await agent.call("whoami")) == "user may read"

        async def outlast_the_token():
            expiry = time.time() + 2

            async def has_expired():
                await is_answered()
                return time.time() > expiry

            await eventually(has_expired)

        async def kill():
            (service := soak.service()).kill()
            await eventually(lambda: not is_alive(service.pid))

        async def lock():
            keyring.lock()
            await outlast_the_token()
            await kill()
            await asyncio.to_thread(keyring.unlock)
            await soak.control(lambda api: api.unlock_vault())

        async def fill():
            soak.service().rlimit(psutil.RLIMIT_FSIZE, (10, psutil.RLIM_INFINITY))
            await outlast_the_token()
            await kill()

        async with raw_agent(home, "cloud", "--errors-as-text") as agent:
            await eventually(is_answered)
            for _ in range(ROUNDS):
                for fault in soak.random.sample([kill, lock, fill], 3):
                    await fault()
                    await eventually(is_answered)
            assert agent.all_answered_once()
        assert provider.refreshes >= ROUNDS
        assert provider.control()["errors"] == []
        assert files_holding(home.path, *provider.tokens()) == []


async def test_a_good_server_is_answered_while_others_hang_and_flood(home, tmp_path):
    log = tmp_path / "journal"
    endless = {
        "hanging": ("hang", {}),
        "changing": ("emit", {"stdout": NOTICE, "times": 10**6}),
        "babbling": ("emit", {"stdout": "{junk\n", "times": 10**7}),
        "complaining": ("emit", {"stderr": "flood\n", "times": 10**7}),
    }
    write_config(home, {"good": puppet()} | {name: puppet({"journal": log}) for name in endless})
    cli(home, "list", "--wait")
    async with raw_agent(home, "--all") as agent:
        stuck = [
            agent.begin("tools/call", name=f"mcp_{name}_{tool}", arguments=arguments)
            for name, (tool, arguments) in endless.items()
        ]
        await eventually(lambda: len(journal(log, "call")) == len(endless))
        for number in map(str, range(50)):
            assert text_of(await agent.call("mcp_good_echo", text=number)) == number
        assert not any(map(agent.replies, stuck))
        for request in stuck:
            agent.send(method="notifications/cancelled", params={"requestId": request})
