"""The requests in flight: showing them, and cancelling one."""

import asyncio
import secrets
from collections.abc import Iterator

from hermes_desktop.engine.calls.request import Request
from hermes_desktop.model.agents import CallState, LiveCall
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.messages import Message, PanelError, say

_TICK_SECONDS = 0.25
_LONGEST_TEXT = 200


class LiveCalls:
    """Watchers are told on a beat, so that a quick call pays nothing for being watchable."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._tasks: dict[Request, asyncio.Task[object] | None] = {}
        self._timer: asyncio.TimerHandle | None = None
        self.watchers: set[object] = set()

    def __iter__(self) -> Iterator[Request]:
        return iter(self._tasks)

    def add(self, request: Request) -> None:
        self._tasks[request] = asyncio.current_task()
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def remove(self, request: Request) -> None:
        del self._tasks[request]

    def listed(self) -> tuple[LiveCall, ...]:
        return tuple(_view(each) for each in self._tasks if each.is_call and not each.cancelled)

    def cancel(self, call_id: str) -> None:
        for request, task in self._tasks.items():
            if call_id and request.id == call_id and task and not request.cancelled:
                request.cancelled = True
                task.cancel()
                self._changes.mark(PANEL, Aspect.CALLS)
                return
        advice = "It may have ended. `hermes-desktop calls --running` shows those in flight."
        raise PanelError(say("There is no call {id} in flight", advice, id=call_id))

    def refuse_unsent(self, why: Message) -> None:
        for request, task in self._tasks.items():
            if request.is_call and task and not (request.sent_at or request.cancelled):
                request.cancelled, request.refusal = True, why
                task.cancel()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _tick(self) -> None:
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_TICK_SECONDS, self._tick) if self._tasks else None
        if self.watchers:
            self._changes.mark(PANEL, Aspect.CALLS)


def _view(request: Request) -> LiveCall:
    request.id = request.id or secrets.token_hex(4)
    state = CallState.RUNNING if request.sent_at else CallState.QUEUED
    done, total = (request.progress.get(key) for key in ("progress", "total"))
    return LiveCall(
        request.id,
        request.caller.name,
        request.server.name,
        request.tool[:_LONGEST_TEXT],
        CallState.ASKING if request.asking else state,
        request.since,
        _number(done),
        _number(total),
        str(request.progress.get("message") or "")[:_LONGEST_TEXT],
    )


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 2**63 else None
