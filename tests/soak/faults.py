"""What goes wrong in a soak. `SOAK_ROUNDS` and `SOAK_SEED` set the run."""

import asyncio
import collections
import contextlib
import itertools
import os
import random
import signal
import struct
import time

import psutil

from hermes_desktop.control import launch
from hermes_desktop.control.client import connect
from hermes_desktop.model.activity import CallQuery
from hermes_desktop.model.messages import PanelError
from tests.support.agents import raw_agent
from tests.support.panel import text_of
from tests.support.servers import is_alive, journal
from tests.support.waiting import eventually

ROUNDS = int(os.environ.get("SOAK_ROUNDS", 1))
SEED = int(os.environ.get("SOAK_SEED", 1))
DAY = 86_400
NOTICE = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n'
MISCHIEF = [
    ("crash", {}),
    ("hang", {}),
    ("echo", {"malformed": True}),
    ("emit", {"stderr": "flood\n", "times": 20_000}),
    ("emit", {"stdout": "{junk\n[1,\n", "times": 2_000}),
    ("emit", {"stdout": NOTICE, "times": 3_000}),
    ("emit", {"stdout": "[" * 50_000 + '"jsonrpc"\n'}),
    (
        "emit",
        {"stdout": '{"jsonrpc":"2.0","id":{},"method":7}\n{"jsonrpc":"2.0","id":0,"result":{}}\n'},
    ),
    (
        "emit",
        {"stdout": '{"jsonrpc":"2.0","method":"x/list_changed","params":{"level":[]}}\n'},
    ),
    ("set_tools", {"notices": 50}),
]


class Soak:
    def __init__(self, home, secret_service):
        self.home = home
        self.keyring = secret_service
        self.random = random.Random(SEED)
        self.ids = itertools.count()
        self.answered = collections.Counter()
        self.rewrites = 0
        self.kills = 0
        self.outages = 0
        """Odd while even a good server may refuse."""
        self.log = home.path.parent / "journal"
        self.asked = {}

    def service(self):
        return psutil.Process(int(launch.read_address(self.home)["pid"]))

    async def call(self, agent, prefix, server, tool="echo", arguments=None):
        mine, outages = f"id-{next(self.ids)}", self.outages
        self.asked[f"{tool} {mine}"] = (tool, arguments)
        if tool == "set_tools":
            kept = ["echo", "crash", "hang", "emit", "set_tools"]
            arguments = arguments | {"tools": [*kept, mine]}
        result = await agent.call(prefix + tool, id=mine, text=mine, **arguments or {})
        said = text_of(result)
        if tool == "echo" and not said.startswith("[TOOL CALL FAILED]"):
            assert said == mine
            self.answered[server] += 1
        elif server == "good":
            assert self.outages != outages or outages % 2, f"A good server failed: {said}"

    async def use(self, agent, prefix, server, seed):
        chance = random.Random(seed)
        while True:
            tool, arguments = (
                chance.choice(MISCHIEF)
                if server == "bad" and chance.random() < 0.5
                else ("echo", {})
            )
            await self.call(agent, prefix, server, tool, arguments)
            await asyncio.sleep(chance.random() * 0.02)

    async def progress(self, server="good", calls=40):
        target = self.answered[server] + calls
        await eventually(lambda: self.answered[server] >= target)

    async def kill_the_service(self):
        service = self.service()
        self.kills += 1
        self.outages += 1
        service.send_signal(self.random.choice([signal.SIGKILL, signal.SIGTERM]))
        await eventually(lambda: not is_alive(service.pid))
        await self.progress()
        self.outages += 1

    async def lock_the_keyring(self):
        self.keyring.lock()
        await self.control(lambda api: api.set_secret("other", "a-new-value"))
        await self.kill_the_service()
        await asyncio.to_thread(self.keyring.unlock)
        await self.control(lambda api: api.unlock_vault())
        await self.control(lambda api: api.restart("secret"))
        await self.progress("secret", 5)

    async def fill_the_disk(self):
        service, before = self.service(), self.home.config.read_text()
        service.rlimit(psutil.RLIMIT_FSIZE, (10, psutil.RLIM_INFINITY))
        assert not await self.control(lambda api: api.set_option("bad", "hold", True))
        assert self.home.config.read_text() == before
        await self.progress()
        service.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)

    async def rewrite_the_config(self):
        for enabled in (False, True) * 3:
            text = self.home.config.read_text()
            self.rewrites += 1
            self.home.config.write_text(f"{text}other_{self.rewrites}: kept\n")
            assert await self.control(
                lambda api, on=enabled: api.set_tools_enabled("good", ["info"], on)
            )
        await self.progress()

    async def slip_in_the_files(self):
        """Calls that begin during a slip may be refused. Those under way must end well."""
        config, dotenv = self.home.config, self.home.dotenv
        text, variables, gate = config.read_text(), dotenv.read_text(), self.home.path / "gate"
        for slip in (
            lambda: config.write_text(text.replace("command:", "comand:")),
            lambda: config.write_text(text[: len(text) // 2]),
            config.unlink,
            lambda: dotenv.write_text(""),
        ):
            async with raw_agent(self.home, "slow") as agent:
                running = await self.begin_slow_call(agent, until=str(gate))
                self.outages += 1
                slip()
                await self.control(lambda api: api.reload())
                config.write_text(text)
                dotenv.write_text(variables)
                assert await self.control(lambda api: api.reload())
                gate.touch()
                assert "together" in text_of((await agent.reply(running))["result"])
                gate.unlink()
            await self.progress(calls=10)
            self.outages += 1

    async def begin_slow_call(self, agent, **arguments):
        mine = next(self.ids)
        running = agent.begin("tools/call", name="sleep", arguments=arguments | {"id": mine})
        await eventually(lambda: f"sleep {mine}" in journal(self.log, "call"))
        return running

    async def quit_in_a_slow_call(self):
        async with raw_agent(self.home, "slow") as quitter, raw_agent(self.home, "slow") as other:
            await self.begin_slow_call(quitter, seconds=1)
            quitter.process.kill()
            assert text_of(await other.call("echo", id=next(self.ids))) == "echo"

    async def put_the_service_to_sleep(self):
        (service := self.service()).suspend()
        await asyncio.sleep(1)  # The sleep itself, which outlasts the bad server's timeout.
        service.resume()
        await self.progress()

    async def with_the_clock_moved(self, seconds, fault):
        with (self.home.path.parent / "clock" / "shift").open("r+b", buffering=0) as clock:
            clock.write(struct.pack("d", seconds))
            await fault()
            async with await connect(self.home) as client:
                recent = await client.api.calls(CallQuery())
            assert any(abs(call.time - time.time() - seconds) < DAY / 2 for call in recent)
            clock.seek(0)
            clock.write(struct.pack("d", 0))

    async def with_a_read_only_folder(self, fault):
        """Like a read-only mount, which still lets a socket be used."""
        before, data = self.service(), self.home.data
        modes = {}
        for path in (data, *data.rglob("*")):
            with contextlib.suppress(FileNotFoundError):
                if not path.is_socket():
                    modes[path] = path.stat().st_mode
                    path.chmod(modes[path] & ~0o222)
        try:
            await fault()
            async with await connect(self.home) as client:
                assert any("are not kept" in w.message.text for w in await client.api.warnings())
        finally:
            for path, mode in modes.items():
                with contextlib.suppress(FileNotFoundError):
                    path.chmod(mode)
        assert self.service() == before

    async def use_up_the_descriptors(self):
        usual = (service := self.service()).rlimit(psutil.RLIMIT_NOFILE)
        service.rlimit(psutil.RLIMIT_NOFILE, (3, usual[1]))
        await self.progress()
        service.rlimit(psutil.RLIMIT_NOFILE, usual)

    async def damage_the_address(self):
        before = self.service()
        (self.home.data / launch.ADDRESS_FILE).write_text('{"pid": nu')
        await self.progress()
        assert await self.control(lambda api: api.reload())
        assert self.service() == before

    async def send_big_texts(self):
        words = "plain words " * 200_000
        async with raw_agent(self.home, "slow") as agent:
            assert text_of(await agent.call("fail", id=next(self.ids), text=words)) == words
            assert text_of(await agent.call("emit", id=next(self.ids), log=words)) == "emitted"

    async def commit_the_remaining_mischief(self, agent):
        """The breaker and the waits between restarts turn most of the random mischief away."""

        def is_done(mischief):
            return mischief in [self.asked.get(call) for call in journal(self.log, "call")]

        for mischief in MISCHIEF:
            while not is_done(mischief):
                await self.control(lambda api: api.restart("bad"))
                await self.call(agent, "", "bad", *mischief)

    async def control(self, action):
        async with await connect(self.home) as client:
            await client.api.reset_breaker("bad")
            with contextlib.suppress(PanelError):
                await action(client.api)
                return True
        return False
