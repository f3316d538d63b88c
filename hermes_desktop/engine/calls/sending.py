"""The far end of the pipeline: the breaker, and the connection behind it."""

import asyncio
import functools
import time
from collections.abc import Callable

from hermes_desktop.connection.contracts import CallFailed, Halt, MoreScopeNeeded, SessionExpired
from hermes_desktop.engine.calls.gates.urls import page_seconds
from hermes_desktop.engine.calls.helpers import run_helper
from hermes_desktop.engine.calls.request import SUBSCRIBE, Request
from hermes_desktop.engine.calls.results import OutputKind, ResultFilters
from hermes_desktop.engine.calls.server_requests import ServerRequests
from hermes_desktop.engine.calls.subscriptions import subscribe
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model.codes import Code
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.rpc.peer import RpcError
from hermes_desktop.vault.redaction import Redactor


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
                return await session.request(
                    method,
                    {**params, "_meta": caller.meta} if caller.meta else params,
                    ask=functools.partial(self._server_requests.answer, server, connection, caller),
                    on_progress=caller.on_progress and functools.partial(self._progress, request),
                    log_level=caller.log_level,
                )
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

    def _progress(self, request: Request, params: Json) -> None:
        if on_progress := request.caller.on_progress:
            on_progress(self._filters.apply(request.server.name, OutputKind.PROGRESS, params))


def _timed_out(seconds: float, *, by_policy: bool) -> PanelError:
    advice = "The call was cancelled, but it may have run. Check its effect before you repeat it."
    if by_policy:
        title = "The policy allows {seconds} s for a call with a URL"
        return Refused(say(title, advice, code=Code.POLICY, seconds=f"{seconds:g}"))
    title = "The call timed out after {seconds} s"
    return CallFailed(say(title, advice, code=Code.TIMEOUT, seconds=f"{seconds:g}"))
