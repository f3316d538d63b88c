"""The circuit breaker: plain logic with an injected clock."""

import time
from collections.abc import Callable

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import BreakerState, BreakerView

THRESHOLD = 3


class Breaker:
    def __init__(self, pause: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._pause = pause
        self._clock = clock
        self.failures = 0
        self._cause: Message | None = None
        self._trial_at = 0.0
        self._trial_running = False

    @property
    def state(self) -> BreakerState:
        if self.failures < THRESHOLD:
            return BreakerState.CLOSED
        return BreakerState.OPEN if self._clock() < self._trial_at else BreakerState.HALF_OPEN

    @property
    def wait(self) -> float:
        """Seconds until the trial call."""
        return self._trial_at - self._clock()

    def view(self, wall_clock: Callable[[], float] = time.time) -> BreakerView:
        state = self.state
        trial_at = wall_clock() + self.wait if state is BreakerState.OPEN else None
        return BreakerView(state, self.failures, THRESHOLD, self._cause, trial_at)

    def check(self, server: str) -> None:
        """Raise if a call would be turned away now."""
        state = self.state
        if state is BreakerState.OPEN or (state is BreakerState.HALF_OPEN and self._trial_running):
            raise PanelError(
                say(
                    "The breaker of {server} is open after {failures} failures in a row",
                    "Check the server and reset the breaker, or wait {seconds} s for a trial call.",
                    model_advice="Do not retry this tool now. Find another way, or ask the user to "
                    "check the server. A trial call is allowed in {seconds} s.",
                    code=Code.BREAKER,
                    server=server,
                    failures=self.failures,
                    seconds=max(1, round(self.wait)),
                )
            )

    def admit(self, server: str) -> bool:
        """Let a call through, or raise. True for the trial call, which must `end_trial`."""
        self.check(server)
        self._trial_running = self.state is BreakerState.HALF_OPEN
        return self._trial_running

    def end_trial(self) -> None:
        self._trial_running = False

    def failed(self, cause: Message) -> None:
        self.failures += 1
        self._cause = cause
        self._trial_at = self._clock() + self._pause

    def reset(self) -> None:
        self.failures = 0
        self._cause = None
