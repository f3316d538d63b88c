"""Carrying a server's questions to a stateless client.

Such a client cannot be sent a request. Its call is answered with the questions and stays
running here, until the client repeats the call with the answers.
"""

import asyncio
import itertools
import secrets
from collections.abc import Callable, Coroutine
from typing import Any

from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.model.messages import Json
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.rpc.peer import INVALID_PARAMS, RpcError
from hermes_desktop.service.gateway.revisions import with_own_meta

_KEPT_ENDINGS = 20


class OpenQuestions:
    def __init__(self, on_change: Callable[[], None], answered_ahead: Json | None = None) -> None:
        self._on_change = on_change
        self._answered_ahead = answered_ahead or {}
        self.open: dict[str, tuple[Json, asyncio.Future[Json]]] = {}
        self._numbers = itertools.count(1)

    async def ask(self, method: str, params: Json, key: str) -> Json:
        if key in self._answered_ahead:
            return dict(self._answered_ahead.pop(key))
        key = key or f"question-{next(self._numbers)}"
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.open[key] = ({"method": method, "params": with_own_meta(params)}, answer)
        self._on_change()
        try:
            return await answer
        finally:
            self.open.pop(key, None)

    def as_asked(self) -> Json:
        return {key: question for key, (question, _) in self.open.items()}

    def answer(self, answers: Json) -> None:
        for key, answer in answers.items():
            if key in self.open:
                self.open.pop(key)[1].set_result(answer)
        self._on_change()


class _Exchange(OpenQuestions):
    work: asyncio.Task[Json]

    def __init__(self, caller: Caller, answered_ahead: Json) -> None:
        self.news = asyncio.Event()
        self.caller = caller
        super().__init__(self.news.set, answered_ahead)
        self.on_progress = caller.on_progress
        """That of the latest request, since each one brings a progress token of its own."""

    def progressed(self, params: Json) -> None:
        if self.on_progress:
            self.on_progress(params)


def answers_in(params: Json) -> Json:
    answers = params.get("inputResponses") or {}
    if not isinstance(answers, dict) or not all(isinstance(a, dict) for a in answers.values()):
        raise RpcError(INVALID_PARAMS, "inputResponses must map each key to a result.")
    return answers


class InputRounds:
    def __init__(self) -> None:
        self._parked: dict[str, _Exchange] = {}
        self._tasks = Tasks()

    async def run(
        self, params: Json, caller: Caller, start: Callable[[], Coroutine[Any, Any, Json]]
    ) -> Json:
        """The result, or an `input_required` one."""
        state, answers = params.get("requestState"), answers_in(params)
        exchange = (
            self._begin(caller, answers, start)
            if state is None
            else self._resume(state, answers, caller)
        )
        try:
            while not exchange.work.done() and not exchange.open:
                exchange.news.clear()
                await exchange.news.wait()
        except asyncio.CancelledError:
            exchange.work.cancel()
            raise
        if exchange.work.done():
            outcome = exchange.work.result()
            if error := outcome.get("error"):
                raise error
            return dict(outcome["result"])
        state = secrets.token_urlsafe(16)
        self._parked[state] = exchange
        questions = exchange.as_asked()
        asking = {"resultType": "input_required", "inputRequests": questions, "requestState": state}
        return with_own_meta(asking | {"_meta": exchange.caller.round_meta})

    async def close(self) -> None:
        await self._tasks.close()

    def _begin(
        self, caller: Caller, answers: Json, start: Callable[[], Coroutine[Any, Any, Json]]
    ) -> _Exchange:
        async def work() -> Json:
            try:
                return {"result": await start()}
            except RpcError as error:
                return {"error": error}

        # A call can end while its client shows the question, if the window answered first.
        ended = [state for state, each in self._parked.items() if each.work.done()]
        for state in ended[:-_KEPT_ENDINGS]:
            del self._parked[state]
        exchange = _Exchange(caller, answers)
        caller.ask = exchange.ask
        if caller.on_progress:
            caller.on_progress = exchange.progressed
        exchange.work = self._tasks.spawn(work(), "call")
        exchange.work.add_done_callback(lambda _: exchange.news.set())
        return exchange

    def _resume(self, state: object, answers: Json, caller: Caller) -> _Exchange:
        if not isinstance(state, str) or state not in self._parked:
            raise RpcError(INVALID_PARAMS, "That requestState is unknown, or its call has ended.")
        self._parked[state].answer(answers)
        exchange = self._parked.pop(state)
        exchange.on_progress = caller.on_progress
        return exchange
