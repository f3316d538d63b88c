"""Gate: a call that a passage in an earlier result may have steered."""

import asyncio
import functools

from hermes_desktop.engine.calls.close_reader import CloseReader
from hermes_desktop.engine.calls.request import CALL_TOOL, Request
from hermes_desktop.engine.calls.screening import SHOWN_CHARACTERS, Screening
from hermes_desktop.engine.tools.access import ALLOW, Ask, Verdict
from hermes_desktop.engine.tools.effects import effect_of
from hermes_desktop.guard.screening.actions import only_looks
from hermes_desktop.guard.screening.calls import Call
from hermes_desktop.guard.screening.flow import Reading, Steering
from hermes_desktop.guard.screening.verdict import Weighing
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.size import is_large
from hermes_desktop.model.views import Effect


class SteeringGate:
    """The agent wrote a call before it could read any later result, so it is judged as it comes."""

    def __init__(self, screening: Screening, reader: CloseReader) -> None:
        self._screening = screening
        self._reader = reader

    async def prepare(self, request: Request) -> None:
        """Waits for the encoder, if the call is so like a passage that its opinion counts."""
        if (reading := self._doubting(request)) is None:
            return
        weigh = functools.partial(_weighed, reading, request, writes=_writes(request))
        call, weighing = await asyncio.to_thread(weigh) if is_large(request.params) else weigh()
        await self._reader.read(weighing)
        request.memo["weighed"] = call, weighing

    def __call__(self, request: Request) -> Verdict:
        if (reading := self._doubting(request)) is None or request.sent_at:
            return ALLOW
        writes = request.memo["writes"] = _writes(request)
        if (key := f"steering {writes}") not in request.memo:
            call, weighing = request.memo.get("weighed", (None, Weighing((), {})))
            if call is None:  # It came before any passage, so it can follow none.
                call = Call(request.tool, request.arguments, writes=writes)
            elif call.writes != writes:  # The tool's marks have come or changed since.
                call, weighing = _weighed(reading, request, writes=writes)
            request.memo[key] = reading.steering(call, weighing)
        steering = request.memo["steered"] = request.memo[key]
        return Ask(_why(steering, request.tool)) if steering else ALLOW

    def _doubting(self, request: Request) -> Reading | None:
        """What its caller has read, if that may have steered it."""
        reading = self._screening.reading_of(request.caller)
        return reading if reading and reading.has_doubts and request.is_call else None


def _weighed(reading: Reading, request: Request, *, writes: bool) -> tuple[Call, Weighing]:
    call = Call(request.tool, request.arguments, writes=writes)
    return call, reading.weigh(call)


def _writes(request: Request) -> bool:
    inventory = request.connection.inventory
    if request.method != CALL_TOOL or inventory is None:
        return request.method == CALL_TOOL
    effect = effect_of(request.tool, request.server.entry, inventory)
    return not only_looks(request.tool) if effect is Effect.WRITES_UNMARKED else effect.writes


def _why(steering: Steering, tool: str) -> Message:
    if not steering.source:
        title = "{value} may have come from a suspect result, read before the panel restarted"
    elif not steering.passage or steering.is_unread:
        title = "{value} may have come from a result of {source} that could not be screened"
    elif steering.value:
        title = "{value} comes from text in a result of {source} that gives the model orders"
    elif steering.argument:
        title = "This call, with {value}, is like one that text in a result of {source} asks for"
    else:
        title = "Text in a result of {source} told the model to make a call like this"
    return say(
        title,
        "Allow it only if you asked for this yourself.",
        code=Code.STEERED,
        detail=steering.passage[:SHOWN_CHARACTERS],
        value=steering.value or steering.argument or tool,
        source=steering.source,
    )
