"""Asking the user whether a call may run."""

from hermes_desktop.engine.calls.questions import Questions
from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.tools.access import Ask
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import say
from hermes_desktop.model.views import QuestionKind
from hermes_desktop.vault.redaction import Redactor


class Consent:
    def __init__(self, questions: Questions, redact: Redactor, seconds: float) -> None:
        self._questions = questions
        self._redact = redact
        self._seconds = seconds

    async def obtain(self, request: Request, question: Ask) -> None:
        """Raises Refused, unless the user says yes."""
        answer = await self._questions.ask(
            QuestionKind.APPROVAL,
            request.server.name,
            request.tool,
            self._redact.deep(request.arguments, known_only=True),
            request.caller.name,
            self._seconds,
        )
        if answer is None:
            title = "The tool {tool} needs the user's consent, and nobody answered"
            advice = "Ask the user to open Hermes Desktop before you call it again."
            raise Refused(say(title, advice, code=Code.POLICY, tool=request.tool))
        if answer["action"] != "accept":
            title = "The user declined this call to {tool}"
            raise Refused(say(title, "Do not retry.", code=Code.POLICY, tool=request.tool))
        request.consents.append(question.why)
