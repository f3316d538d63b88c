"""Whose calls a connection is working on."""

import time
from typing import Protocol

from hermes_desktop.engine.servers.callers import Agent, Caller
from hermes_desktop.engine.servers.fair_lock import FairLock
from hermes_desktop.model.messages import Json

_AFTERMATH_SECONDS = 60
_KEPT_LINKS = 100


class FollowedTask(Protocol):
    caller: Caller
    names_itself: bool
    """The server has asked a question in its name."""

    @property
    def needs_input(self) -> bool: ...

    def notified(self, state: Json) -> None: ...


class Turns:
    def __init__(self) -> None:
        self.lock = FairLock()
        """Held for a call, unless the server takes several at once."""
        self.in_flight: list[Caller] = []
        self.left_behind = False
        """A call was given up, and the server has not been heard from since."""
        self._abandoned: dict[Agent | None, float] = {}
        self.tasks: dict[str, FollowedTask] = {}
        """By the server's id."""
        self.visitors: dict[str, Agent] = {}
        """Who was given each link, by its `elicitationId`."""

    def gave_link(self, link: Json, caller: Caller | None) -> None:
        if caller and caller.agent and isinstance(key := link.get("elicitationId"), str):
            self.visitors[key] = caller.agent
            if len(self.visitors) > _KEPT_LINKS:
                del self.visitors[next(iter(self.visitors))]

    def abandon(self, caller: Caller) -> None:
        """The server may go on with a call that we gave up, and ask things on its behalf."""
        self.left_behind = True
        self._abandoned[caller.agent] = time.monotonic() + _AFTERMATH_SECONDS

    @property
    def between_calls(self) -> bool:
        return not self.in_flight and not self.tasks

    def suspects(self) -> set[Agent | None]:
        """Those for whom the server may be working. None stands for the panel."""
        return {caller.agent for caller in self._served()} | self._given_up()

    def _given_up(self) -> set[Agent | None]:
        now = time.monotonic()
        self._abandoned = {who: until for who, until in self._abandoned.items() if until > now}
        return set(self._abandoned)

    def asked_of(self, owner: Agent | None, task_id: object) -> Caller | None:
        """A task's question must name it, so one that names none is for a call in flight.

        A task that waits for input and has not been named may have a server that breaks the rule.
        """
        if isinstance(task_id, str) and task_id in self.tasks:
            self.tasks[task_id].names_itself = True
        elif task_id is None and self.in_flight:
            silent = [e.caller for e in self.tasks.values() if e.needs_input and not e.names_itself]
            if len({each.agent for each in (*self.in_flight, *silent)} | self._given_up()) == 1:
                return self.in_flight[0]
        return self.sole_caller(owner, task_id)

    def sole_caller(self, owner: Agent | None, task_id: object = None) -> Caller | None:
        """Who a server's message must be for, if that is beyond doubt."""
        if isinstance(task_id, str) and task_id in self.tasks:
            return self.tasks[task_id].caller
        # One that names a task which has ended is not for whoever calls next.
        if task_id is None and (served := self._served()) and len(self.suspects()) == 1:
            return served[0]
        return owner.between_calls if owner else None

    def _served(self) -> list[Caller]:
        return [*self.in_flight, *(task.caller for task in self.tasks.values())]
