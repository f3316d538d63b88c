"""The process that reads suspect passages while the agent thinks, and then doubtful calls.

It starts at the first such passage and ends when idle. It answers each text with its odds.
"""

import asyncio
import functools
import json
import logging
import math
import subprocess
from collections import deque
from collections.abc import Iterable

from hermes_desktop.guard.screening.suspects import Suspect
from hermes_desktop.guard.screening.verdict import Weighing
from hermes_desktop.model.tasks import Tasks, happens, in_daemon_thread, within
from hermes_desktop.model.timing import Timing
from hermes_desktop.platform.helper_process import start_helper

_MOST_AHEAD = 300
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
logger = logging.getLogger(__name__)


class CloseReader:
    def __init__(self, chores: Tasks, timing: Timing) -> None:
        self._chores = chores
        self._timing = timing
        self._ahead: deque[Suspect] = deque(maxlen=_MOST_AHEAD)
        self._awaited: deque[tuple[Weighing, asyncio.Event]] = deque()
        self._wanted = asyncio.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._working = False
        self._failed = False

    def read_ahead(self, suspects: Iterable[Suspect]) -> None:
        """The latest and likeliest come first. After a failure, only `read` tries again."""
        if not self._failed:
            self._ahead += sorted(suspects, key=lambda each: each.passage.odds)
            self._wake()

    async def read(self, weighing: Weighing) -> None:
        """Returns once all that counts is read, or the process has failed or is too slow."""
        if weighing.unread():
            self._awaited.append((weighing, done := asyncio.Event()))
            self._wake()
            await happens(done, self._timing.close_reading)

    def _wake(self) -> None:
        self._wanted.set()
        if not self._working and (self._awaited or self._ahead):
            self._working = True
            self._chores.spawn(self._work(), "read passages closely")

    async def _work(self) -> None:
        try:
            while self._awaited or self._ahead:
                await self._read_all()
                self._wanted.clear()
                await happens(self._wanted, self._timing.reader_rest)
        except (OSError, ValueError) as error:
            logger.error("The process that reads suspect passages failed: %r", error)
            self._failed = True
        finally:
            self._working = False
            self._ahead.clear()
            while self._awaited:
                self._awaited.pop()[1].set()
            self._end_process()

    async def _read_all(self) -> None:
        while self._awaited or self._ahead:
            if self._awaited:
                await self._read_one(self._awaited[0][0])
                self._awaited.popleft()[1].set()
            else:
                suspect = self._ahead.pop()
                await self._read_one(suspect)
                if suspect.continued:
                    await self._read_one(suspect.continued)

    async def _read_one(self, matter: Suspect | Weighing) -> None:
        while unread := matter.unread():
            asking = in_daemon_thread(functools.partial(_ask, self._running_process(), unread.text))
            unread.answers[unread.text] = await within(asking, self._timing.close_reading)
            self._failed = False

    def _running_process(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._end_process()
            self._process = start_helper("_encoder", answers=True, **_ONE_THREAD)
        return self._process

    def _end_process(self) -> None:
        if self._process:
            with self._process as process:
                process.kill()
            self._process = None


def _ask(process: subprocess.Popen[bytes], text: str | tuple[str, str]) -> float:
    assert process.stdin is not None
    assert process.stdout is not None
    process.stdin.write(json.dumps(text).encode() + b"\n")
    if not (line := process.stdout.readline()):
        raise OSError("It ended without an answer")
    if not math.isfinite(odds := float(line)):
        raise ValueError("Its answer is no number")
    return odds
