"""asyncio on Qt's event loop."""

import subprocess
import sys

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


def test_a_timer_that_fires_as_the_loop_ends_still_has_its_loop():
    ended = subprocess.run([sys.executable, "-c", BEAT], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, "")
