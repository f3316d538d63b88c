"""Asking the user whether a call may run: in the window, and through the agent."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace

from hermes_desktop.connection.contracts import ELICITATION
from hermes_desktop.engine.calls.consent_form import answer_in, form_for
from hermes_desktop.engine.calls.questions import Questions, new_question
from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.tools.access import Ask
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.engine.tools.trust import Trust
from hermes_desktop.model.agents import Remember
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.timing import Timing
from hermes_desktop.model.views import Question, QuestionKind
from hermes_desktop.rpc.peer import RpcError
from hermes_desktop.vault.redaction import Redactor

_MOOT: Json = {"action": "moot"}


class Consent:
    def __init__(
        self, questions: Questions, trust: Trust, changes: Changes, redact: Redactor, timing: Timing
    ) -> None:
        self._questions = questions
        self._trust = trust
        self._changes = changes
        self._redact = redact
        self._timing = timing

    async def obtain(self, request: Request, ask: Ask, still_asks: Callable[[], bool]) -> None:
        """Raises Refused, unless the user says yes or a change makes the question moot."""
        caller, question = request.caller, self._question(request, ask)
        through_agent = functools.partial(self._through_agent, caller, question)

        def changed(server: str, aspect: Aspect) -> None:
            if server in (PANEL, question.server) and Aspect.TOOLS in aspect and not still_asks():
                self._questions.settle(question.id, _MOOT)

        request.asking = True
        self._changes.listeners.append(changed)
        try:
            takes_forms = caller.takes(ELICITATION, {})
            answer = await self._questions.ask(question, through_agent if takes_forms else None)
        finally:
            self._changes.listeners.remove(changed)
            request.asking = False
        if answer is _MOOT:
            return
        if answer is None or answer["action"] != "accept":
            raise Refused(_refusal(request.tool, answer, question))
        request.consents += [ask, *ask.others]
        remember = Remember(answer.get("remember", Remember.ONCE))
        if ask.definition == _definition(request) != "" and remember is not Remember.ONCE:
            self._trust.grant(
                caller.grantee, request.server, request.tool, ask.definition, remember
            )

    def _question(self, request: Request, ask: Ask) -> Question:
        question = new_question(
            QuestionKind.APPROVAL,
            request.server.name,
            request.tool,
            self._redact.deep(request.arguments, known_only=True),
            request.caller.name,
            self._timing.consent,
        )
        why = ask.why.cleaned(self._redact.known)
        if ask.definition and any(each.definition for each in request.consents):
            why = say("The tool {tool} changed while you were being asked", tool=request.tool)
        return replace(question, why=why, can_remember=bool(ask.definition))

    async def _through_agent(self, caller: Caller, question: Question) -> Json | None:
        """The key is one that no server can guess, and the reply never reaches a server."""
        assert caller.ask is not None
        asked = time.monotonic()
        try:
            reply = await caller.ask(ELICITATION, form_for(question), f"consent-{question.id}")
        except RpcError:
            return None
        # Hermes also declines when it has nobody to ask. That must not beat the window to it.
        at_once = time.monotonic() - asked < self._timing.unseen_decline
        if reply.get("action") == "decline" and at_once and caller.agent_name == HERMES_AGENT:
            if self._questions.anyone_answers(QuestionKind.APPROVAL):
                return None
            return {"action": "decline", "unseen": True}
        return answer_in(reply)


def _definition(request: Request) -> str:
    inventory = request.server.inventory(request.connection)
    return inventory.digest(request.tool) if inventory else ""


def _refusal(tool: str, answer: Json | None, question: Question) -> Message:
    # The reason without its passage, which the model need not be told again.
    reason = question.why.headline if question.why else ""
    code = Code.STEERED if question.may_be_hijacked else Code.POLICY
    if answer and not answer.get("unseen"):
        title = "The call to {tool} was declined"
        return say(title, model_advice="Do not retry.", code=code, detail=reason, tool=tool)
    return say(
        "Hermes declined the call to {tool} at once, so it may have had nobody to ask"
        if answer
        else "The tool {tool} needs consent, and nobody answered",
        "Keep the window open to be asked there.",
        model_advice="Ask the user to open Hermes Desktop before you call it again.",
        code=code,
        detail=reason,
        tool=tool,
    )
