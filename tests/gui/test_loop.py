"""asyncio on Qt's event loop."""

import asyncio
import contextvars
import socket
import subprocess
import sys

import pytest

BEAT = """
import asyncio
from PySide6.QtCore import QCoreApplication
from hermes_desktop.gui.loop import EventLoop

def beat():
    asyncio.get_running_loop().call_later(0, beat)

async def main():
    beat()

app = QCoreApplication()
with asyncio.Runner(loop_factory=lambda: EventLoop(app)) as runner:
    runner.run(main())
asyncio.run(asyncio.sleep(0))
"""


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


def test_a_timer_that_fires_as_the_loop_ends_still_has_its_loop():
    ended = subprocess.run([sys.executable, "-c", BEAT], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")
