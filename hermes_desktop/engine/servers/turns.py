"""Whose calls a connection is working on."""

import time

from hermes_desktop.engine.servers.callers import Agent, Caller
from hermes_desktop.engine.servers.fair_lock import FairLock

_AFTERMATH_SECONDS = 60


class Turns:
    def __init__(self) -> None:
        self.lock = FairLock()
        """Held for a call, unless the server takes several at once."""
        self.in_flight: list[Caller] = []
        self.left_behind = False
        """A call was given up, and the server has not been heard from since."""
        self._abandoned: dict[Agent | None, float] = {}

    def abandon(self, caller: Caller) -> None:
        """The server may go on with a call that we gave up, and ask things on its behalf."""
        self.left_behind = True
        self._abandoned[caller.agent] = time.monotonic() + _AFTERMATH_SECONDS

    @property
    def between_calls(self) -> bool:
        return not self.in_flight

    def suspects(self) -> set[Agent | None]:
        """Those for whom the server may be working. None stands for the panel."""
        now = time.monotonic()
        self._abandoned = {who: until for who, until in self._abandoned.items() if until > now}
        return {caller.agent for caller in self.in_flight} | set(self._abandoned)

    def sole_caller(self, owner: Agent | None) -> Caller | None:
        """Who a server's request must be for, if that is beyond doubt."""
        if self.in_flight and len(self.suspects()) == 1:
            return self.in_flight[0]
        return owner.between_calls if owner else None
