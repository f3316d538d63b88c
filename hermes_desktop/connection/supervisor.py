"""One long-lived task that keeps one connection up."""

import asyncio
import contextlib
import time
from typing import TYPE_CHECKING

from hermes_desktop.connection.backoff import Backoff
from hermes_desktop.connection.contracts import CallFailed, Halt, Owner, SessionExpired
from hermes_desktop.connection.sdk_loading import load_sdk
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.tasks import Tasks, happens, within
from hermes_desktop.model.timing import Timing
from hermes_desktop.model.views import State

if TYPE_CHECKING:
    from hermes_desktop.connection.attempt import Attempt
    from hermes_desktop.connection.session import Session

_PROVEN_SECONDS = 10


class Supervisor:
    def __init__(self, owner: Owner, timing: Timing, *, probe: bool = True) -> None:
        self._owner = owner
        self._timing = timing
        self._backoff = Backoff(timing)
        self._tasks = Tasks()
        self._runs: list[asyncio.Task[None]] = []
        self._moved = asyncio.Event()
        self._wake = asyncio.Event()
        self._hopeful = False
        self._attempt: Attempt | None = None
        self._tried_at = 0.0
        self.probe = probe
        """Whether to offer the stateless revision first. Some old servers die of it."""
        self.subscriptions: frozenset[str] = frozenset()
        self.restarts = 0
        """Counts the times that it was stopped or restarted on purpose."""
        self.state = State.IDLE
        self.problem: Message | None = None
        self.connected_at: float | None = None
        self.retry_at: float | None = None

    @property
    def fell_back_to_sse(self) -> bool:
        attempt = self._attempt
        return self.state is State.CONNECTED and attempt is not None and attempt.fell_back_to_sse

    def start(self) -> None:
        if self.state is State.IDLE:
            self.restart()

    def restart(self) -> None:
        self._retire()
        self._backoff.renew()
        self._hopeful = True
        self._enter(State.CONNECTING)
        run = self._run(list(self._runs))
        self._runs.append(self._tasks.spawn(run, f"connect {self._owner.entry.name}"))

    def stop(self) -> None:
        if self.state is not State.IDLE:
            self._retire()
            self._hopeful = False
            self._enter(State.IDLE)

    async def close(self) -> None:
        self.stop()
        await self._tasks.wait()

    def _retire(self) -> None:
        self._runs = [run for run in self._runs if not run.done()]
        # Only once: a second cancellation would cut a run's clean-up short.
        if self._runs and self.state is not State.IDLE:
            self._runs[-1].cancel()
        self.restarts += 1
        self._attempt = None

    def nudge(self) -> None:
        """Someone needs a failed server: probe now, unless that has just been done."""
        if self.state is State.FAILED and time.monotonic() - self._tried_at > _PROVEN_SECONDS:
            self._wake.set()

    def give_up(self, session: "Session", error: PanelError) -> None:
        """A call has found this session useless."""
        if self.state is State.CONNECTED and self._attempt and self._attempt.session is session:
            self._attempt.abort(error)
            self._hopeful = isinstance(error, SessionExpired)
            self._enter(
                error.state if isinstance(error, Halt) else State.RECONNECTING, error.message
            )

    async def settled(self) -> None:
        """Wait until the first attempt has ended."""
        while self.state is State.CONNECTING:
            await self._moved.wait()

    async def ready(self) -> None:
        """Wait for an attempt that is likely to work, and for no other."""
        while self._hopeful or (
            self._attempt and self._attempt.dying and self.state is State.CONNECTED
        ):
            await self._moved.wait()

    async def session(self) -> "Session":
        """The live session. Straight after `ready`, this does not wait."""
        await self.ready()
        if self.state is State.CONNECTED and self._attempt:
            self._attempt.was_used = True
            return self._attempt.session
        self.nudge()
        cause = self.problem or say("It was stopped")
        message = say(
            "{server} is not connected, so the call was not run",
            code=cause.code,
            detail=cause.text,
            server=self._owner.entry.name,
        )
        down = self.state in (State.RECONNECTING, State.FAILED)
        raise CallFailed(message) if down else PanelError(message)

    async def caught_up(self, seconds: float) -> None:
        """Wait until the server has dealt with all that it was sent, but no longer than this."""
        if self._attempt and self.state is State.CONNECTED:
            with contextlib.suppress(TimeoutError):
                await within(self._attempt.session.round_trip(), seconds)

    async def subscribe(self, uris: frozenset[str]) -> None:
        self.subscriptions = uris
        if self._attempt and self.state is State.CONNECTED:
            await self._attempt.subscribe(uris)

    def _enter(
        self, state: State, problem: Message | None = None, delay: float | None = None
    ) -> None:
        self.state = state
        self.problem = problem
        self.connected_at = time.time() if state is State.CONNECTED else None
        self.retry_at = None if delay is None else time.time() + delay
        moved, self._moved = self._moved, asyncio.Event()
        moved.set()
        self._owner.state_changed()

    async def _run(self, previous: list[asyncio.Task[None]]) -> None:
        if previous:  # The old process may hold a port or a lock that the new one needs.
            await asyncio.wait(previous)
        while True:
            await self._rest(await self._connect_and_serve())

    async def _connect_and_serve(self) -> PanelError:
        try:
            await load_sdk()
        except Halt as halt:
            return halt
        from hermes_desktop.connection.attempt import Attempt

        attempt = self._attempt = Attempt(
            self._owner, self._connected, lambda: self.subscriptions, self.probe
        )
        self._tried_at = time.monotonic()
        error = await attempt.run(patient=self.state is State.CONNECTING)
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
        self.probe = attempt.probe
        self._hopeful = False
        if attempt.began is not None:
            retries = self._owner.entry.reconnects
            # A server that dies as soon as it connects must still run out of retries.
            proven = attempt.was_used or time.monotonic() - attempt.began > _PROVEN_SECONDS
            self._hopeful = proven or not self._backoff.used
            (self._backoff.renew if proven else self._backoff.allow)(retries)
        return error

    def _connected(self, probe: bool) -> None:
        self.probe = probe
        self._hopeful = False
        self._enter(State.CONNECTED)

    async def _rest(self, error: PanelError) -> None:
        self._owner.log.note(error.message.text)
        delay: float | None
        if isinstance(error, SessionExpired) and self._attempt and self._attempt.was_used:
            state, delay = State.RECONNECTING, 0
        elif isinstance(error, Halt):
            state = error.state
            delay = self._timing.slow_probe if state is State.FAILED else None
        elif (delay := self._backoff.next_delay()) is not None:
            state = State.RECONNECTING
        else:
            stays_down = self._owner.entry.reconnects == 0
            state, delay = State.FAILED, None if stays_down else self._timing.slow_probe
        self._hopeful = self._hopeful and state is State.RECONNECTING
        self._attempt = None
        self._wake.clear()
        self._enter(state, error.message, delay)
        await happens(asyncio.Event() if delay is None else self._wake, delay)
