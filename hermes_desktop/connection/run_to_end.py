"""Running a program to its end. Whatever it started ends with it, or with us."""

import asyncio
import contextlib
from typing import NamedTuple, cast

from hermes_desktop.connection.contracts import ProcessSpec
from hermes_desktop.connection.process.reaper import Reaper
from hermes_desktop.connection.spawning import spawn
from hermes_desktop.model.tasks import Tasks, happens
from hermes_desktop.platform.process_family import ProcessFamily

_KEPT_BYTES = 2**22
_LAST_OUTPUT_SECONDS = 1


class Outcome(NamedTuple):
    status: int | None
    """None if its time ran out."""
    output: str
    errors: str


class _Collector(asyncio.SubprocessProtocol):
    process: asyncio.SubprocessTransport
    family: ProcessFamily

    def __init__(self, reaper: Reaper, feed: bytes) -> None:
        self._reaper, self._feed = reaper, feed
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self.said = {1: bytearray(), 2: bytearray()}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.process = cast(asyncio.SubprocessTransport, transport)
        self.family = ProcessFamily(self.process, self._reaper.watch)
        stdin = cast(asyncio.WriteTransport, self.process.get_pipe_transport(0))
        stdin.write(self._feed)
        stdin.close()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert not isinstance(data, str)
        self.said[fd] += data
        del self.said[fd][:-_KEPT_BYTES]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    async def end(self) -> None:
        await self.family.end()
        await happens(self.drained, _LAST_OUTPUT_SECONDS)
        self.process.close()


async def run_to_end(spec: ProcessSpec, reaper: Reaper, seconds: float, feed: bytes) -> Outcome:
    """Raises Halt if it cannot be started."""
    collector, surroundings = _Collector(reaper, feed), contextlib.AsyncExitStack()
    await spawn(spec, collector, surroundings)
    surroundings.push_async_callback(collector.end)
    try:
        await happens(collector.exited, seconds)
        status = collector.process.get_returncode()
    finally:
        await asyncio.shield(Tasks().spawn(surroundings.aclose(), "end a program"))
    output, errors = (each.decode(errors="replace") for each in collector.said.values())
    return Outcome(status, output, errors)
