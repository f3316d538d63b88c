"""Puts a real relay on loopback HTTP, since the conformance suite cannot speak stdio.

The SDK does the HTTP. Every message is passed to the relay, and its answer back, unchanged.
"""

import asyncio
import itertools
import os
import sys

import uvicorn
from mcp.server import Server
from mcp.shared import inbound
from mcp.shared.exceptions import MCPError

from hermes_desktop.rpc.peer import Peer, RpcError

STREAM_KEY = "io.modelcontextprotocol/subscriptionId"


class Relayed:
    """One relay process: for a handshake-era session, or for all stateless requests."""

    def __init__(self):
        self.open = {}
        self.ids = itertools.count(1)
        self.outgoing = asyncio.Queue()

    async def start(self):
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(*sys.argv[1:], stdin=pipe, stdout=pipe)
        self.peer = Peer((self.process.stdout, self.process.stdin), self.asked, self.notified)
        self.tasks = [asyncio.create_task(work) for work in (self.peer.run(), self.deliver())]

    def latest_call(self):
        calls = [each for each in self.open.values() if each.method != "subscriptions/listen"]
        return calls[-1] if calls else None

    async def asked(self, method, params, request_id):
        return await self.latest_call().session._request_outbound.send_raw_request(method, params)

    def notified(self, method, params):
        stream = params.get("_meta", {}).get(STREAM_KEY)
        if context := self.open.get(stream) if stream else self.latest_call():
            if stream:  # The relay knows the request by our id, the suite by its own.
                params["_meta"][STREAM_KEY] = context.request_id
            self.outgoing.put_nowait((context, method, params))

    async def deliver(self):
        while True:
            context, method, params = await self.outgoing.get()
            await context.session._request_outbound.notify(method, params)
            self.outgoing.task_done()

    async def request(self, context):
        self.open[request_id := next(self.ids)] = context
        self.peer._ids = iter([request_id])
        try:
            return await self.peer.request(context.method, dict(context.params or {}))
        except RpcError as error:
            raise MCPError(error.code, error.message, error.data) from None
        finally:
            del self.open[request_id]
            await self.outgoing.join()


def main():
    relays, starting = {}, asyncio.Lock()

    async def forward(context, call_next):
        stateless = context.protocol_version >= "2026"
        session = None if stateless else context.session._connection.session_id
        async with starting:
            if session not in relays:
                relays[session] = Relayed()
                await relays[session].start()
        if context.request_id is not None:
            return await relays[session].request(context)
        relays[session].peer.notify(context.method, dict(context.params or {}))
        return await call_next(context)

    # The SDK has no tasks, so it does not know that their Mcp-Name header must match too.
    of_tasks = dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")
    inbound.NAME_BEARING_METHODS = {**inbound.NAME_BEARING_METHODS, **of_tasks}
    server = Server("front")
    server.middleware.append(forward)
    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(os.environ["PORT"]))


if __name__ == "__main__":
    main()
