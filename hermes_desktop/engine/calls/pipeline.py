"""The one way in and out, for every request of every caller.

gates -> consent -> turn -> gates again -> breaker -> connection -> filters -> screen -> history

A call that goes on as a task gives up its turn, and passes the gates again until it ends.
"""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from hermes_desktop.engine.calls.consent import Consent
from hermes_desktop.engine.calls.live import LiveCalls
from hermes_desktop.engine.calls.recording import Ending, Recorder
from hermes_desktop.engine.calls.request import SUBSCRIBE, Request
from hermes_desktop.engine.calls.results import ResultFilters
from hermes_desktop.engine.calls.sending import SendAgain, Sender
from hermes_desktop.engine.tools.access import ALLOW, Ask, Deny, Verdict
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.size import is_large
from hermes_desktop.rpc.peer import RpcError

Gate = Callable[[Request], Verdict]
"""Judges a request as things stand now. It is asked again at the last moment, so it never waits."""
Prepare = Callable[[Request], Awaitable[None]]
"""Waits, once, for what a gate will need."""
Screen = Callable[[Request, Json], Awaitable[Json]]
"""Sees what a call returns, after the filters, and gives what to pass on."""


class Pipeline:
    def __init__(
        self,
        prepare: Prepare,
        gates: Sequence[Gate],
        consent: Consent,
        sender: Sender,
        filters: ResultFilters,
        screen: Screen,
        recorder: Recorder,
        live: LiveCalls,
    ) -> None:
        self._prepare = prepare
        self._gates = gates
        self._consent = consent
        self._sender = sender
        self._filters = filters
        self._screen = screen
        self._recorder = recorder
        self._live = live

    async def run(self, request: Request) -> Json:
        """The result. Raises PanelError, or RpcError for the server's error reply."""
        ending: Ending = None
        self._live.add(request)
        request.watched = request.is_call and bool(self._live.watchers)
        try:
            result = await self._deliver(request)
            if request.rest:
                result = await request.rest(functools.partial(self.check, request))
            result = await self._filters.result(request.server.name, result)
            passed_on = await self._screen(request, result) if request.is_call else result
            ending = result  # Without the mark that screening may add, which is not the tool's.
            return passed_on
        except (PanelError, RpcError) as error:
            ending = await self._filters.error(request.server.name, error)
            if isinstance(ending, RpcError) and request.is_call:  # A model reads that too.
                await self._screen(request, ending.body)
            raise ending from None
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if not request.cancelled or task is None or task.uncancel():
                raise  # The caller has given it up, and wants no answer.
            ending = _cancelled(request)
            raise ending from None
        finally:
            self._live.remove(request)
            if request.cleanup:
                request.cleanup.close()
            if request.is_call:
                self._recorder.record(request, ending)

    def check(self, request: Request) -> None:
        """Raises Refused if a request that was let through would be denied by now."""
        self._pass_gates(request)

    async def _deliver(self, request: Request) -> Json:
        await self._prepare(request)
        if is_large(request.params):  # A gate remembers what took it long to work out.
            await asyncio.to_thread(self._pass_gates, request)
        # A request that will wait for nothing is judged only once, in its turn.
        at_once = request.connection.is_free and not request.server.breaker.failures
        question = None if at_once else self._early_question(request)
        while True:
            if request.is_call and request.server.breaker.failures:  # Before anyone waits.
                request.server.breaker.check(request.server.name)
            if question:  # Asked outside the turn, so that it holds up no other call.
                still_asks = functools.partial(self._still_asks, request)
                await self._consent.obtain(request, question, still_asks)
                request.choose_connection()
                question = self._early_question(request)
                continue
            with request.connection.in_use():
                if request.connection.key.extensions and await _is_moved(request):
                    continue
                outcome = await (self._in_turn if request.is_call else self._send)(request)
            if not isinstance(outcome, Ask):
                return outcome
            question = outcome

    def _early_question(self, request: Request) -> Ask | None:
        """A yes is for the tool as it is defined, so a question waits until that is known."""
        question = self._pass_gates(request)
        return question if request.server.inventory(request.connection) else None

    def _still_asks(self, request: Request) -> bool:
        try:
            return self._pass_gates(request) is not None
        except Refused:
            return False

    async def _in_turn(self, request: Request) -> Json | Ask:
        turns = request.connection.turns
        if alone := not request.connection.entry.parallel_calls:
            await turns.lock.acquire(request.caller.agent or request.caller.name)
        turns.in_flight.append(request.caller)
        request.has_turn = True
        try:
            return await self._send(request)
        finally:
            request.has_turn = False
            turns.in_flight.remove(request.caller)
            if alone:
                turns.lock.release()

    async def _send(self, request: Request) -> Json | Ask:
        """The result, or a question that has come up meanwhile."""
        while not (question := await self._pass_gates_when_ready(request)):
            try:
                return await self._sender.send(request)
            except SendAgain:
                continue
        return question

    async def _pass_gates_when_ready(self, request: Request) -> Ask | None:
        """Settings may have changed during the wait, and a hold is judged on the live list."""
        if request.is_call:
            await request.server.running_calls.wait_for_change()
            await request.connection.ready_for_call()
        elif request.method != SUBSCRIBE:  # A connection takes those up as soon as it can.
            await request.connection.supervisor.ready()
        return self._pass_gates(request)

    def _pass_gates(self, request: Request) -> Ask | None:
        """Raises Refused. Returns what the user has not answered yet, as one question."""
        asks = []
        for gate in self._gates:
            if (verdict := gate(request)) is ALLOW:
                continue
            match verdict:
                case Deny(why):
                    raise Refused(why)
                case Ask() as ask if request.is_call and ask not in request.consents:
                    asks.append(ask)
        if not asks:
            return None
        # One that no grant settles is the more telling.
        first, *others = sorted(asks, key=lambda each: bool(each.definition))
        return replace(first, others=tuple(others))


async def _is_moved(request: Request) -> bool:
    """If an agent's second process cannot start, the agent is given the shared one."""
    await (first := request.connection).supervisor.ready()
    if first.cannot_start:
        request.server.settle()  # The connection asks for this too, but only after we have woken.
    request.choose_connection()
    return request.connection is not first


def _cancelled(request: Request) -> PanelError:
    if request.refusal:
        return Refused(request.refusal)
    if request.sent_at:
        title = "The call was cancelled in Hermes Desktop as it ran, so it may have had an effect"
    else:
        title = "The call was cancelled in Hermes Desktop before it ran"
    advice = "The user stopped it. Do not retry unless they ask you to."
    return PanelError(say(title, model_advice=advice, code=Code.CANCELLED))
