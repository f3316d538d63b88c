"""Writing down how a call ended."""

import asyncio
import time
from collections.abc import Callable

from hermes_desktop.engine.calls.history import History
from hermes_desktop.engine.calls.links import VISIT_FIRST, links_in
from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.calls.screening import SHOWN_CHARACTERS
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model import limits
from hermes_desktop.model.activity import CallRecord, Outcome
from hermes_desktop.model.changes import Aspect, Changes
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.model.views import WarningKind
from hermes_desktop.rpc.peer import RpcError
from hermes_desktop.vault.redaction import Redactor

_PAYLOAD_CHARACTERS = 8_000
_ERROR_CHARACTERS = 1_000
_ERROR_BLOCKS = 10
_GATHERING_SECONDS = 0.02
_AFTER_A_CALL = Aspect.STATE | Aspect.ACTIVITY
Ending = Json | PanelError | RpcError | None
"""None if the call was cancelled."""


class Recorder:
    def __init__(
        self, history: History, config: Callable[[], Config], redact: Redactor, changes: Changes
    ) -> None:
        self._history = history
        self._config = config
        self._redact = redact
        self._changes = changes
        self._ended: list[tuple[Request, Ending, float, float]] = []
        history.needed.listeners.append(self._write_down)

    def record(self, request: Request, ending: Ending) -> None:
        """Not now, since the caller's answer goes out first. Agents' results are gathered."""
        if not (request.caller.agent and isinstance(ending, dict)):
            asyncio.get_running_loop().call_soon(self._write_down)
        elif not self._ended:
            asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._write_down)
        elapsed = (time.perf_counter() - request.sent_at) * 1000 if request.sent_at else 0
        self._ended.append((request, ending, time.time(), elapsed))

    def _write_down(self) -> None:
        ended, self._ended = self._ended, []
        for each in ended:
            self._write(*each)
        for name in {request.server.name for request, *_ in ended}:
            self._changes.mark(name, _AFTER_A_CALL)

    def _write(self, request: Request, ending: Ending, when: float, elapsed: float) -> None:
        server, (outcome, error) = request.server, _judged(ending)
        if outcome is Outcome.REFUSED and error and error.code in (Code.POLICY, Code.HELD):
            server.incidents.add(error, WarningKind.REFUSAL, request.tool)
        elif error and error.code is Code.STEERED:
            title = "A call to {tool} by {agent} may have been hijacked, and was stopped"
            passage = steered.passage if (steered := request.memo.get("steered")) else ""
            why = f"{error.detail}\n\n{self._redact.beginning(passage, SHOWN_CHARACTERS)}".strip()
            stopped = say(title, detail=why, tool=request.tool, agent=request.caller.name)
            server.incidents.add(stopped, WarningKind.REFUSAL, request.tool, Severity.MEDIUM)
        if request.sent_at and outcome is not Outcome.CANCELLED:
            server.recent_call_ms.append(round(elapsed, 2))
        cause = error and error.cleaned(lambda text: text[:_ERROR_CHARACTERS])
        who = (when, request.caller.name, server.name, request.tool[:200])
        payloads = (self._payload(request.arguments), self._payload(ending))
        self._history.add(
            CallRecord(*who, elapsed, outcome, cause.text if cause else "", *payloads, cause)
        )

    def _payload(self, value: Ending) -> str:
        kept = self._config().preferences.record_payloads and isinstance(value, dict)
        return self._redact.excerpt(value, _PAYLOAD_CHARACTERS) if kept else ""


def failure_of(error: PanelError | RpcError) -> Message:
    """What to tell someone who is not sent the server's own error reply."""
    if isinstance(error, PanelError):
        return error.message
    if error.code != VISIT_FIRST or not (links := links_in(error.data)):
        return _error_reply(error)
    reasons = [error.message, *(str(each["message"]) for each in links if each.get("message"))]
    return say(
        "The server needs a link to be visited first",
        "Open this link, and then try again: {link}",
        model_advice="Ask the user to open this link, and then try again: {link}",
        code=Code.REPLY,
        detail="\n".join(reasons)[: limits.NOTICE_CHARACTERS],
        link=" ".join(each["url"] for each in links)[: limits.NOTICE_CHARACTERS],
    )


def _error_reply(error: RpcError) -> Message:
    """Without its data, so that no link with a token in it is written to the history."""
    title = "The server answered with an error ({number}): {text}"
    return say(
        title, code=Code.REPLY, number=error.code, text=error.message[: limits.NOTICE_CHARACTERS]
    )


def _tool_error(result: Json) -> Message:
    """It has passed the filters, so it is redacted."""
    blocks = (each for each in result.get("content", ())[:_ERROR_BLOCKS] if isinstance(each, dict))
    texts = (str(each["text"])[:_ERROR_CHARACTERS] for each in blocks if each.get("text"))
    return say("The tool reported an error", detail="\n".join(texts))


def _judged(ending: Ending) -> tuple[Outcome, Message | None]:
    if ending is None:
        return Outcome.CANCELLED, None
    if isinstance(ending, dict):
        return (
            (Outcome.TOOL_ERROR, _tool_error(ending))
            if ending.get("isError")
            else (Outcome.OK, None)
        )
    if isinstance(ending, RpcError):
        return Outcome.TOOL_ERROR, _error_reply(ending)
    if ending.message.code is Code.CANCELLED:
        return Outcome.CANCELLED, ending.message
    return Outcome.REFUSED if isinstance(ending, Refused) else Outcome.FAILED, ending.message
