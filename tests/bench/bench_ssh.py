"""The window on another machine, with 100 ms added to each round trip and 10,000 tools."""

import asyncio
import contextlib
import gc
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from hermes_desktop.__main__ import GC_THRESHOLD
from hermes_desktop.control.client import connect
from hermes_desktop.gui.app import opened
from hermes_desktop.gui.loop import EventLoop
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.model.home import Home
from hermes_desktop.model.remote import Remote
from tests.bench.bench_window import Stalls, open_on
from tests.bench.harness import compare, scratch_home
from tests.gui.conftest import application
from tests.gui.driver import Driver
from tests.support.panel import cli, write_config
from tests.support.servers import free_port, puppet
from tests.support.sshd import far_machine
from tests.support.system import PROGRAM

_ONE_WAY = 0.05


def delay_line(port, onward):
    async def carry(source, sink):
        loop, held = asyncio.get_running_loop(), asyncio.Queue()

        async def release():
            while (item := await held.get())[1]:
                await asyncio.sleep(item[0] - loop.time())
                sink.write(item[1])
            sink.close()

        releasing = asyncio.create_task(release())
        with contextlib.suppress(OSError):
            while data := await source.read(2**18):
                held.put_nowait((loop.time() + _ONE_WAY, data))
        held.put_nowait((0, b""))
        await releasing

    async def join(reader, writer):
        far = await asyncio.open_connection("127.0.0.1", onward)
        await asyncio.gather(carry(reader, far[1]), carry(far[0], writer))

    async def serve():
        await (await asyncio.start_server(join, "127.0.0.1", port)).serve_forever()

    asyncio.run(serve())


async def timed(work):
    began = time.perf_counter()
    await work
    return 1000 * (time.perf_counter() - began)


async def visit(connected, far_home):
    """Counts from when the far shell starts, which is when the SSH connection stands."""
    open_on("servers", remote := Remote("far", ssh=("taskset", "-c", "1", "ssh")))
    async with opened(remote, skip_first_run=True) as window:
        user = Driver(window)
        await window.centralWidget().painted.wait()
        await asyncio.sleep(0)
        stalls = Stalls()
        await window.session.online.wait()
        await user.until(lambda: any(e.model().rowCount() == 200 for e in user.all(RowList)))
        usable = time.time() - Path(connected).stat().st_mtime
        await user.until(lambda: sum(map(len, window.session.tools.values())) >= 10_000)
        whole = time.time() - Path(connected).stat().st_mtime
        await asyncio.sleep(1)
        async with await connect(Home(far_home)) as there:
            await there.api.ping()
            turns = [
                (
                    await timed(user.api.set_tools_enabled("s0", ["tool_1"], on)),
                    await timed(there.api.set_tools_enabled("s0", ["tool_2"], on)),
                    await timed(user.api.ping()),
                )
                for on in (False, True) * 3
            ]
        medians = map(statistics.median, zip(*turns, strict=True))
        print(json.dumps([usable, whole, *medians, 1000 * stalls.longest[0]]), flush=True)
        os._exit(0)  # As in `bench_window`.


def main():
    os.sched_setaffinity(0, {1})  # The window gets the other core to itself.
    with scratch_home() as home, far_machine(home.path) as far:
        far.install(PROGRAM)
        far.start_up(f"touch {far.folder}/connected")
        far.configure(f"Port {(port := free_port())}")
        os.environ["PATH"] = f"{far.client_folder()}{os.pathsep}{os.environ['PATH']}"
        write_config(far.home, {f"s{number}": puppet({"generate": 50}) for number in range(200)})
        cli(far.home, "list", "--wait")
        (line := multiprocessing.Process(target=delay_line, args=(port, far.port))).start()
        window = [sys.executable, "-m", __spec__.name, far.folder / "connected", far.home.path]
        try:
            runs = [
                json.loads(subprocess.check_output(window, stderr=subprocess.DEVNULL))
                for _ in range(5)
            ]
        finally:
            line.kill()
    usable, whole, switch, there, trip, stall = map(statistics.median, zip(*runs, strict=True))
    compare("From the SSH connection to a usable list, against 1 s", usable, 1, "s", 1)
    print(f"  All 10,000 tools are there after {whole:.2f} s")
    compare("What the link adds to a switch, against a round trip", switch - there, trip, "ms", 1.5)
    print(f"  The switch takes {there:.0f} ms on that machine itself")
    compare("Longest stall", stall, 50, "ms", 1)


if __name__ == "__main__" and sys.argv[1:]:
    os.sched_setaffinity(0, {0})
    gc.set_threshold(GC_THRESHOLD)
    with asyncio.Runner(loop_factory=lambda: EventLoop(application())) as runner:
        runner.run(visit(*sys.argv[1:]))
elif __name__ == "__main__":
    main()
