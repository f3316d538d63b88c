"""The far end of the pipeline: the breaker, and the connection behind it."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from hermes_desktop.connection.contracts import (
    Ask,
    CallFailed,
    Halt,
    MoreScopeNeeded,
    SessionExpired,
)
from hermes_desktop.engine.calls.gates.urls import page_seconds
from hermes_desktop.engine.calls.helpers import run_helper
from hermes_desktop.engine.calls.links import links_in
from hermes_desktop.engine.calls.request import CALL_TOOL, SUBSCRIBE, Request
from hermes_desktop.engine.calls.results import OutputKind, ResultFilters
from hermes_desktop.engine.calls.server_requests import ServerRequests
from hermes_desktop.engine.calls.server_tasks import ServerTask, needs_tasks, task_wish
from hermes_desktop.engine.calls.subscriptions import subscribe
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model.codes import Code
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.extensions import TASKS, experimental_of, extensions_of, made_task
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.rpc.peer import RpcError
from hermes_desktop.vault.redaction import Redactor

if TYPE_CHECKING:
    from hermes_desktop.connection.session import Session

_SAID_BY_A_TASK = ("statusMessage", "_meta")
_TIMES_OF_A_TASK = ("ttl", "ttlMs", "pollInterval", "pollIntervalMs")


class SendAgain(Exception):
    """The server turned the request away unread, and a new session is on its way."""


class Sender:
    def __init__(
        self,
        config: Callable[[], Config],
        server_requests: ServerRequests,
        filters: ResultFilters,
        redact: Redactor,
    ) -> None:
        self._config = config
        self._server_requests = server_requests
        self._filters = filters
        self._redact = redact

    async def send(self, request: Request) -> Json:
        if request.method == SUBSCRIBE:
            return await subscribe(request)
        if not request.is_call:
            return await self._exchange(request, request.method, request.params)
        breaker = request.server.breaker
        trial = breaker.admit(request.server.name)
        try:
            with request.server.running_calls:
                return await self._counted_by_breaker(request)
        finally:
            if trial:
                breaker.end_trial()

    async def _counted_by_breaker(self, request: Request) -> Json:
        server, supervisor = request.server, request.connection.supervisor
        restarts = supervisor.restarts
        try:
            result = await self._call(request)
        except CallFailed as failure:
            if supervisor.restarts != restarts and failure.message.code is Code.INTERRUPTED:
                title = "{server} was switched off or restarted during the call"
                advice = "It may have run. Check its effect before you repeat it."
                raise PanelError(say(title, advice, server=server.name)) from None
            server.breaker.failed(failure.message.cleaned(self._redact))
            server.breaker_changed()
            raise
        except RpcError:
            server.replied()
            raise
        server.replied()
        return result

    async def _call(self, request: Request) -> Json:
        if not request.helper:
            return await self._exchange(request, request.method, request.params)
        await request.connection.supervisor.session()  # Raises if the server is down.
        catalog = Catalog(request.caller, self._config, request.connection)
        return await run_helper(request, catalog, functools.partial(self._exchange, request))

    async def _exchange(self, request: Request, method: str, params: Json) -> Json:
        caller, server, connection = request.caller, request.server, request.connection
        session = await connection.supervisor.session()
        by_policy = page_seconds(request, self._config().policy)
        seconds = min(server.entry.timeout, by_policy or server.entry.timeout)
        first_try, request.sent_at = request.sent_at is None, time.perf_counter()
        try:
            async with Deadline(seconds):
                result = await self._ask_server(request, session, method, params)
                if method != CALL_TOOL or not made_task(result):
                    return result
                follow = functools.partial(self._follow, request, session, result)
                if not caller.on_task or by_policy:  # The policy's time limit covers a task too.
                    return await follow(lambda: None)
                assert request.cleanup is not None
                request.cleanup.enter_context(connection.in_use())
                request.rest = follow
                return result
        except RpcError as error:
            for link in links_in(error.data):
                connection.turns.gave_link(link, caller)
            raise
        except TimeoutError:
            connection.turns.abandon(caller)
            raise _timed_out(seconds, by_policy=seconds == by_policy) from None
        except asyncio.CancelledError:
            connection.turns.abandon(caller)
            raise
        except MoreScopeNeeded as error:
            server.want_scope(error.message)
            raise
        except (SessionExpired, Halt) as error:
            connection.supervisor.give_up(session, error)
            if isinstance(error, SessionExpired) and first_try:
                raise SendAgain from None
            raise

    async def _ask_server(
        self, request: Request, session: "Session", method: str, params: Json
    ) -> Json:
        caller = request.caller
        declared = extensions_of(caller.capabilities) if session.modern else {}
        if caller.on_task:
            declared.setdefault(TASKS, {})
        else:
            declared.pop(TASKS, None)
        wish = {} if session.modern else task_wish(request, session.capabilities)
        if wish or caller.on_task:
            request.cleanup = request.cleanup or contextlib.ExitStack()
        wants_progress = caller.on_progress or request.watched
        send = functools.partial(
            session.request,
            method,
            {**params, **wish, "_meta": caller.meta} if caller.meta or wish else params,
            ask=self._answerer(request),
            on_progress=functools.partial(self._progress, request) if wants_progress else None,
            log_level=caller.log_level,
            experimental=experimental_of(caller.capabilities),
            on_round=functools.partial(self._round, request),
            cleanup=request.cleanup,
        )
        try:
            return await send(extensions=declared)
        except RpcError as error:
            # A stateless agent can mend this by itself. No other caller could.
            if caller.stateless or method != CALL_TOOL or not needs_tasks(error):
                raise
        return await send(extensions=declared | {TASKS: {}})

    async def _follow(
        self, request: Request, session: "Session", created: Json, check: Callable[[], object]
    ) -> Json:
        on_status = functools.partial(self._task_status, request)
        task = ServerTask(request, created, self._answerer(request), on_status)
        return await session.task_result(await task.outcome(check))

    def _answerer(self, request: Request) -> Ask:
        answer = self._server_requests.answer
        return functools.partial(answer, request.server, request.connection, request.caller)

    def _task_status(self, request: Request, state: Json) -> None:
        if on_task := request.caller.on_task:
            said = {key: state[key] for key in _SAID_BY_A_TASK if state.get(key)}
            times = {key: state[key] for key in _TIMES_OF_A_TASK if key in state}
            filtered = self._filters.apply(request.server.name, OutputKind.PROGRESS, said)
            request.progress = {"message": filtered.get("statusMessage")}
            on_task({"status": state.get("status"), **times, **filtered})

    def _round(self, request: Request, meta: Json) -> None:
        filtered = self._filters.apply(request.server.name, OutputKind.PROGRESS, {"_meta": meta})
        request.caller.round_meta = filtered.get("_meta", {})

    def _progress(self, request: Request, params: Json) -> None:
        request.progress = self._filters.apply(request.server.name, OutputKind.PROGRESS, params)
        if on_progress := request.caller.on_progress:
            on_progress(request.progress)


def _timed_out(seconds: float, *, by_policy: bool) -> PanelError:
    advice = "The call was cancelled, but it may have run. Check its effect before you repeat it."
    if by_policy:
        title = "The policy allows {seconds} s for a call with a URL"
        return Refused(say(title, advice, code=Code.POLICY, seconds=f"{seconds:g}"))
    title = "The call timed out after {seconds} s"
    return CallFailed(say(title, advice, code=Code.TIMEOUT, seconds=f"{seconds:g}"))
