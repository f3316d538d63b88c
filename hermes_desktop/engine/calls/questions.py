"""Questions that wait for the user: consent for a call, or a server's form."""

import asyncio
import time
import uuid

from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.tasks import within
from hermes_desktop.model.views import Question, QuestionKind


class Questions:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._open: dict[str, tuple[Question, asyncio.Future[Json | None]]] = {}
        self._answerers: dict[object, frozenset[QuestionKind]] = {}

    @property
    def open(self) -> tuple[Question, ...]:
        return tuple(question for question, _ in self._open.values())

    def add_answerer(self, who: object, kinds: frozenset[QuestionKind]) -> None:
        self._answerers[who] = kinds

    def remove_answerer(self, who: object) -> None:
        self._answerers.pop(who, None)
        for question, answer in self._open.values():
            if not self._anyone_answers(question.kind) and not answer.done():
                answer.set_result(None)

    async def ask(
        self,
        kind: QuestionKind,
        server: str,
        text: str,
        payload: Json,
        asked_by: str,
        seconds: float,
    ) -> Json | None:
        """The answer, or None if there is nobody to ask or nobody answers in time."""
        if not self._anyone_answers(kind):
            return None
        now = time.time()
        question = Question(
            uuid.uuid4().hex, kind, server, text, payload, asked_by, now, now + seconds
        )
        answer: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._open[question.id] = (question, answer)
        self._changes.mark(PANEL, Aspect.QUESTIONS)
        try:
            return await within(answer, seconds)
        except TimeoutError:
            return None
        finally:
            del self._open[question.id]
            self._changes.mark(PANEL, Aspect.QUESTIONS)

    def answer(self, question_id: str, answer: Json) -> Question:
        question, awaited = self._open.get(question_id, (None, None))
        if question is None or awaited is None or awaited.done():
            raise PanelError(say("That question is no longer open", code=Code.QUESTION))
        if answer.get("action") not in ("accept", "decline", "cancel"):
            raise PanelError(say("An answer's action is accept, decline or cancel"))
        awaited.set_result(answer)
        return question

    def _anyone_answers(self, kind: QuestionKind) -> bool:
        return any(kind in kinds for kinds in self._answerers.values())
