"""Agents that reach the panel through a real relay process."""

import asyncio
import collections
import contextlib
import json
import os

from mcp import Client, StdioServerParameters

from tests.support.panel import PROGRAM, text_of
from tests.support.waiting import eventually


def relay_arguments(home, server, *flags):
    return ["connect", server, *home.arguments, *flags]


def sdk_agent(home, server, *flags, **options):
    """The SDK's client. `mode="legacy"` makes it use the handshake."""
    arguments = relay_arguments(home, server, *flags)
    launch = StdioServerParameters(command=PROGRAM, args=arguments, env=dict(os.environ))
    return Client(launch, **options)


class RawAgent:
    """A handshake-era client that shows every message as it is on the wire."""

    def __init__(self, process, answer):
        self.process = process
        self.greeting = None
        self.received = []
        self._replies = collections.defaultdict(list)
        self._answer = answer
        self._sent = 0

    async def pump(self):
        while line := await self.process.stdout.readline():
            self.received.append(message := json.loads(line))
            if "method" not in message:
                self._replies[message["id"]].append(message)
            elif "id" in message:
                self.send(id=message["id"], result=self._answer(message))

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def begin(self, method, **params):
        self._sent += 1
        self.send(id=self._sent, method=method, params=params)
        return self._sent

    def all_answered_once(self):
        answered = sorted(m["id"] for m in self.received if "method" not in m)
        return answered == list(range(1, self._sent + 1))

    def replies(self, request_id):
        return self._replies[request_id]

    async def reply(self, request_id):
        return (await eventually(lambda: self.replies(request_id)))[0]

    async def request(self, method, **params):
        return await self.reply(self.begin(method, **params))

    async def call(self, tool, /, **arguments):
        return (await self.request("tools/call", name=tool, arguments=arguments))["result"]

    async def data(self, tool, /, **arguments):
        return json.loads(text_of(await self.call(tool, **arguments)))

    async def tool_names(self):
        return [tool["name"] for tool in (await self.request("tools/list"))["result"]["tools"]]

    def heard(self, method):
        return [m.get("params") for m in self.received if m.get("method") == method]


@contextlib.asynccontextmanager
async def raw_agent(
    home,
    server,
    *flags,
    name="raw",
    revision="2025-11-25",
    can=None,
    answer=None,
    env=None,
    cwd=None,
):
    process = await asyncio.create_subprocess_exec(
        PROGRAM,
        *relay_arguments(home, server, *flags),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | (env or {}),
        cwd=cwd,
        limit=2**27,
        start_new_session=True,
    )
    agent = RawAgent(process, answer)
    pump = asyncio.create_task(agent.pump())
    try:
        info = {"name": name, "version": "1"}
        hello = await agent.request(
            "initialize", protocolVersion=revision, capabilities=can or {}, clientInfo=info
        )
        agent.greeting = hello["result"]
        agent.send(method="notifications/initialized")
        yield agent
    finally:
        process.stdin.close()
        await process.wait()
        await pump
