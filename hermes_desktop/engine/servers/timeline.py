"""Writing down what happens to one server."""

import time
from collections.abc import Callable

from hermes_desktop.model.activity import Happening
from hermes_desktop.model.changes import Aspect, Changes
from hermes_desktop.model.messages import Message
from hermes_desktop.model.views import BreakerState, State
from hermes_desktop.vault.redaction import Redactor


class Timeline:
    def __init__(
        self, server: str, write: Callable[[Happening], None], redact: Redactor, changes: Changes
    ) -> None:
        self._server = server
        self._write = write
        self._redact = redact
        self._changes = changes
        self._latest = {"state": str(State.IDLE), "breaker": str(BreakerState.CLOSED)}

    def add(self, kind: str, value: str, cause: Message | None) -> None:
        cause = cause and cause.cleaned(self._redact)
        self._write(Happening(time.time(), self._server, kind, str(value), cause))
        self._changes.mark(self._server, Aspect.ACTIVITY)

    def add_if_new(self, kind: str, value: str, cause: Message | None) -> None:
        if self._latest[kind] != value:
            self._latest[kind] = value
            self.add(kind, value, cause)
