"""Gate: a call that a passage in an earlier result may have steered."""

from hermes_desktop.engine.calls.request import CALL_TOOL, Request
from hermes_desktop.engine.calls.screening import SHOWN_CHARACTERS, Screening
from hermes_desktop.engine.tools.access import ALLOW, Ask, Verdict
from hermes_desktop.engine.tools.effects import effect_of
from hermes_desktop.guard.screening.actions import only_looks
from hermes_desktop.guard.screening.flow import Steering
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.views import Effect


class SteeringGate:
    def __init__(self, screening: Screening) -> None:
        self._screening = screening

    def __call__(self, request: Request) -> Verdict:
        reading = self._screening.reading_of(request.caller)
        if reading is None or not reading.has_doubts or not request.is_call or request.sent_at:
            return ALLOW
        # The agent wrote the call before it could read any later result, so it is judged once.
        writes = request.memo["writes"] = _writes(request)
        if (key := f"steering {writes}") not in request.memo:
            request.memo[key] = reading.steering(request.tool, request.arguments, writes=writes)
        steering = request.memo["steered"] = request.memo[key]
        return Ask(_why(steering)) if steering else ALLOW


def _writes(request: Request) -> bool:
    inventory = request.connection.inventory
    if request.method != CALL_TOOL or inventory is None:
        return request.method == CALL_TOOL
    effect = effect_of(request.tool, request.server.entry, inventory)
    return not only_looks(request.tool) if effect is Effect.WRITES_UNMARKED else effect.writes


def _why(steering: Steering) -> Message:
    if not steering.source:
        title = "{value} may have come from a suspect result, read before the panel restarted"
    elif not steering.passage:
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
        value=steering.value or steering.argument,
        source=steering.source,
    )
