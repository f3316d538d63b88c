"""The stdio transport. Ours, since the SDK's leaks children and hides why a server died."""

import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import AsyncIterator
from typing import cast

import anyio

from hermes_desktop.connection.contracts import Owner, ProcessSpec
from hermes_desktop.connection.server_log import telling_lines
from hermes_desktop.connection.spawning import spawn
from hermes_desktop.connection.transports.base import ServerTransport, oversized
from hermes_desktop.connection.transports.peer_dispatcher import PeerDispatcher
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.rate import RateWindow
from hermes_desktop.model.tasks import Tasks, happens
from hermes_desktop.platform.holdings import holds_lock_or_port
from hermes_desktop.platform.pipes import InputWatch
from hermes_desktop.platform.process_family import ProcessFamily
from hermes_desktop.rpc import batches
from hermes_desktop.rpc.peer import decode_message
from hermes_desktop.rpc.shortcuts import Tap
from hermes_desktop.rpc.slices import LONG_BYTES

_Line = bytes | bytearray
_STDIN, _STDOUT, _STDERR = 0, 1, 2
_POLITE_EXIT_SECONDS = 1
_LAST_OUTPUT_SECONDS = 0.2
_FLOOD_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 2
_CENSUS_SECONDS = 1
_LONGEST_STDERR_LINE = 2**16
_SKIPPED_READS_PER_SECOND = 500
_BURST_LINES = 100
"""More replies than this in one read are a flood, not answers."""


class StdioTransport(ServerTransport, asyncio.SubprocessProtocol):
    """The child's pipes: messages on stdout, its log on stderr."""

    _process: asyncio.SubprocessTransport
    _stdin: asyncio.WriteTransport
    _family: ProcessFamily
    _input: InputWatch

    def __init__(self, owner: Owner, spec: ProcessSpec) -> None:
        super().__init__()
        self._owner = owner
        self._spec = spec
        self._dispatcher = PeerDispatcher(self._write)
        self._partial = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self._stderr: deque[str] = deque(maxlen=60)
        self._in_cut_line = False
        self._skipped = RateWindow(1)
        self._notices = RateWindow(1)
        self._exited = asyncio.Event()
        self._exit_code: int | None = None
        self._fault: Message | None = None
        self._census_due = False
        self._stopping = False
        self._tasks = Tasks()
        self._backlog: deque[_Line] = deque()
        """A long line that is being parsed in a thread, and those that wait behind it."""
        self._ended = False
        self._written = 0

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[PeerDispatcher]:
        surroundings = contextlib.AsyncExitStack()
        await spawn(self._spec, self, surroundings)
        if not (stdout := self._pipe(_STDOUT)).is_closing():
            Tap(stdout, functools.partial(self.pipe_data_received, _STDOUT))
        try:
            yield self._dispatcher
        finally:
            # Its own task, so that a second cancellation cannot leave a process behind.
            surroundings.push_async_callback(self._stop)
            stopping = Tasks().spawn(surroundings.aclose(), "stop server")
            while not stopping.done():
                with anyio.CancelScope(shield=True), contextlib.suppress(asyncio.CancelledError):
                    await asyncio.wait([stopping])

    def explain_end(self) -> Message | None:
        if self._fault or self._exit_code is None:
            return self._fault
        advice = "See its log for the whole output."
        detail = self.last_stderr()
        if self._exit_code < 0:
            title = "The server was ended by signal {signal}"
            return say(title, advice, code=Code.CRASH, detail=detail, signal=-self._exit_code)
        title = "The server exited with code {status}"
        return say(title, advice, code=Code.CRASH, detail=detail, status=self._exit_code)

    def last_stderr(self) -> str:
        return telling_lines([self._owner.log.clean(line) for line in self._stderr])

    async def is_exclusive(self) -> bool:
        return await asyncio.to_thread(holds_lock_or_port, self._process.get_pid())

    def note_activity(self) -> None:
        if not self._census_due and not self._stopping:
            self._census_due = True
            self._tasks.spawn(self._take_census(), "census")

    async def _take_census(self) -> None:
        await asyncio.sleep(_CENSUS_SECONDS)
        self._census_due = False
        await self._family.count()

    async def _stop(self) -> None:
        self._stopping = True
        await self._tasks.close()
        await self._family.count()
        self._input.close()
        self._stdin.close()
        await self._wait_for_exit(_POLITE_EXIT_SECONDS)
        await self._family.end()
        await self._wait_for_exit(_POLITE_EXIT_SECONDS)
        self._process.close()

    async def _wait_for_exit(self, seconds: float) -> None:
        await happens(self._exited, seconds)

    def _write(self, line: _Line) -> None:
        if not self._stdin.is_closing():
            self._written += len(line)
            self._stdin.write(line)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(_STDIN))
        self._family = ProcessFamily(self._process, self._owner.reaper.watch)
        self.request_was_read = not self._stdin.is_closing()
        self._input = InputWatch(self._stdin)

    def process_exited(self) -> None:
        if not self._stopping:
            self._exit_code = self._process.get_returncode()
        # One that dies of the first request leaves the later ones unread.
        if 0 < self._written <= self._input.unread_bytes():
            self.request_was_read = False
        self._input.close()  # A start that is cancelled never comes to `_stop`.
        self._exited.set()
        # A grandchild may hold the pipes open for ever, so their end is not waited for.
        asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._hang_up)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:
            asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._hang_up)

    def connection_lost(self, exc: Exception | None) -> None:
        self._hang_up()

    def _hang_up(self) -> None:
        self._ended = True
        if self._backlog:  # The server's last words may be there, or still in the pipe.
            return
        for fd, partial in self._partial.items():
            if partial:
                self.pipe_data_received(fd, b"\n")
        if not self._backlog:
            self._dispatcher.hang_up()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert not isinstance(data, str)
        data = bytes(data)  # On Windows, Python 3.11 gives a bytearray.
        if fd == _STDOUT:
            self._stdout_received(data)
        else:
            self._stderr_received(data)

    def _stdout_received(self, data: bytes) -> None:
        # Only the new bytes are split, so that a long line is not scanned and copied again.
        rest_of_line, *later = data.split(b"\n")
        partial = self._partial[_STDOUT]
        partial += rest_of_line
        if len(partial) > limits.MESSAGE_BYTES:
            self._refuse_oversized()
        elif later:
            self._partial[_STDOUT] = bytearray(later.pop())
            lines: list[_Line] = [partial, *filter(bytes.strip, later)]
            if self._backlog:
                self._backlog += lines
            elif len(partial) > LONG_BYTES and not self._stopping:
                self._backlog += lines
                self._pipe(_STDOUT).pause_reading()
                self._tasks.spawn(self._work_off_backlog(), "parse a long line")
            elif not self._read_messages(lines):
                earned = min(len(lines) / limits.NOTICES_PER_SECOND, _LONGEST_PAUSE_SECONDS)
                self._pause(_STDOUT, max(_FLOOD_PAUSE_SECONDS, earned))

    async def _work_off_backlog(self) -> None:
        calm = True
        try:
            while self._backlog:
                if len(line := self._backlog[0]) <= LONG_BYTES:
                    calm = self._read_messages([line]) and calm
                elif not await self._dispatcher.receive_long(line, _messages_in):
                    calm = self._log_noise([line]) and calm
                self._backlog.popleft()
                await asyncio.sleep(0)
        finally:
            self._backlog.clear()
            self._pipe(_STDOUT).resume_reading()
            if self._ended:
                asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._hang_up)
        if not calm:
            self._pause(_STDOUT, _FLOOD_PAUSE_SECONDS)

    def _stderr_received(self, data: bytes) -> None:
        if self._in_cut_line:
            # Its start is logged. The rest may begin with half a secret, which nothing would mask.
            _, newline, data = data.partition(b"\n")
            self._in_cut_line = not newline
            if self._in_cut_line and not self._skipped.admit(_SKIPPED_READS_PER_SECOND):
                self._pause(_STDERR, _FLOOD_PAUSE_SECONDS)
        partial = self._partial[_STDERR]
        partial += data
        if b"\n" in data:
            *lines, self._partial[_STDERR] = partial.split(b"\n")
            if not self._read_stderr(lines):
                self._pause(_STDERR, _FLOOD_PAUSE_SECONDS)
        elif len(partial) > _LONGEST_STDERR_LINE:
            self._partial[_STDERR], self._in_cut_line = bytearray(), True
            self._read_stderr([partial])

    def _refuse_oversized(self) -> None:
        self._partial[_STDOUT].clear()
        self._fault = oversized()
        self._dispatcher.hang_up()

    def _read_stderr(self, lines: list[bytearray]) -> bool:
        texts = [line.decode(errors="replace").rstrip() for line in lines]
        self._stderr.extend(texts)
        return self._owner.log.record(texts)

    def _read_messages(self, lines: list[_Line]) -> bool:
        calm = True
        noise = []
        for line in lines:
            understood = False
            for message in _messages_in(line):
                if "method" in message or len(lines) > _BURST_LINES:
                    calm = self._notices.admit(limits.NOTICES_PER_SECOND) and calm
                understood = self._dispatcher.receive(message) or understood
            if not understood and line.strip():
                noise.append(line)
        return (not noise or self._log_noise(noise)) and calm

    def _log_noise(self, lines: list[_Line]) -> bool:
        texts = (line[:_LONGEST_STDERR_LINE].decode(errors="replace").rstrip() for line in lines)
        calm = self._owner.log.record([f"[stdout] {text}" for text in texts])
        self._owner.complain(
            say(
                "The server prints other text on stdout",
                "Those lines are skipped and logged. It should print them on stderr.",
                code=Code.NOISE,
            )
        )
        return calm

    def _pipe(self, fd: int) -> asyncio.ReadTransport:
        return cast(asyncio.ReadTransport, self._process.get_pipe_transport(fd))

    def _pause(self, fd: int, seconds: float) -> None:
        """Let the pipe fill, so that a flood slows its sender and nobody else."""
        if not (pipe := self._pipe(fd)).is_closing():
            pipe.pause_reading()
            asyncio.get_running_loop().call_later(seconds, pipe.resume_reading)


def _messages_in(line: _Line, *, sliced: bool = False) -> list[Json]:
    """A batch, or one message, even after junk that was printed without a newline."""
    if batch := batches.members(line, sliced=sliced):
        return batch
    start = -1
    for _ in range(4 if b'"jsonrpc"' in line else 0):
        if (start := line.find(b"{", start + 1)) < 0:
            break
        try:
            return [dict(decode_message(line[start:] if start else line, sliced=sliced))]
        except ValueError:
            continue
    return []
