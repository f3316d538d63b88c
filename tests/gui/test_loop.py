import asyncio
import contextvars
import socket

import pytest


@pytest.mark.parametrize("kind", ["reader", "writer"])
@pytest.mark.not_on_windows("Windows' event loop has no readers and writers")
async def test_the_loop_takes_the_context_that_newer_transports_pass(kind):
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.send(b"x")
        getattr(loop, f"_add_{kind}")(ours.fileno(), ready.set, context=contextvars.copy_context())
        await ready.wait()
        assert getattr(loop, f"remove_{kind}")(ours.fileno())
