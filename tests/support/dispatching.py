"""The dispatcher of our own transports, with the test in the server's place."""

import asyncio
import contextlib
import json

from mcp.client.session import ClientSession

from hermes_desktop.connection.transports.peer_dispatcher import PeerDispatcher


def dispatcher_and_outbox():
    sent = asyncio.Queue()
    return PeerDispatcher(lambda line: sent.put_nowait(json.loads(line))), sent


@contextlib.asynccontextmanager
async def running_dispatcher():
    """Yields it, under a real session of the SDK, and a queue of what it sends."""
    dispatcher, sent = dispatcher_and_outbox()
    async with ClientSession(dispatcher=dispatcher):
        yield dispatcher, sent
