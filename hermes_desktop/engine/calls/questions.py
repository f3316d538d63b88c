"""Questions that wait for the user: consent for a call, or a server's form."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from hermes_desktop.model.agents import Remember
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.tasks import Tasks, within
from hermes_desktop.model.views import Question, QuestionKind

Elsewhere = Callable[[], Awaitable[Json | None]]
"""Puts the same question by another way. None is no answer."""


@dataclass
class _Open:
    question: Question
    answer: asyncio.Future[Json | None]
    asked_elsewhere: bool


def new_question(
    kind: QuestionKind, server: str, text: str, payload: Json, asked_by: str, seconds: float
) -> Question:
    now = time.time()
    return Question(secrets.token_hex(4), kind, server, text, payload, asked_by, now, now + seconds)


class Questions:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._open: dict[str, _Open] = {}
        self._answerers: dict[object, frozenset[QuestionKind]] = {}

    @property
    def open(self) -> tuple[Question, ...]:
        return tuple(each.question for each in self._open.values() if not each.answer.done())

    @property
    def approvals(self) -> tuple[Question, ...]:
        return tuple(each for each in self.open if each.kind is QuestionKind.APPROVAL)

    def anyone_answers(self, kind: QuestionKind) -> bool:
        return any(kind in kinds for kinds in self._answerers.values())

    def add_answerer(self, who: object, kinds: frozenset[QuestionKind]) -> None:
        self._answerers[who] = kinds

    def remove_answerer(self, who: object) -> None:
        self._answerers.pop(who, None)
        for waiting in self._open.values():
            self._end_if_unheard(waiting)

    async def ask(self, question: Question, elsewhere: Elsewhere | None = None) -> Json | None:
        """The first answer, or None if there is nobody to ask or nobody answers in time."""
        if elsewhere is None and not self.anyone_answers(question.kind):
            return None
        waiting = _Open(question, asyncio.get_running_loop().create_future(), bool(elsewhere))
        self._open[question.id], tasks = waiting, Tasks()
        self._changes.mark(PANEL, Aspect.QUESTIONS)
        if elsewhere:
            tasks.spawn(self._ask_elsewhere(waiting, elsewhere), "ask the agent")
        try:
            return await within(waiting.answer, question.expires_at - question.asked_at)
        except TimeoutError:
            return None
        finally:
            del self._open[question.id]
            self._changes.mark(PANEL, Aspect.QUESTIONS)
            await tasks.close()

    def answer(self, question_id: str, answer: Json) -> None:
        if answer.get("action") not in ("accept", "decline", "cancel"):
            raise PanelError(say("An answer's action is accept, decline or cancel"))
        if answer.get("remember", Remember.ONCE) not in list(Remember):
            raise PanelError(say("A yes is for once, session or always"))
        if not self.settle(question_id, answer):
            advice = "It has been answered, or its caller has gone."
            raise PanelError(say("That question is no longer open", advice, code=Code.QUESTION))

    def settle(self, question_id: str, answer: Json | None) -> bool:
        """False if it is no longer open."""
        waiting = self._open.get(question_id)
        if waiting is None or waiting.answer.done():
            return False
        waiting.answer.set_result(answer)
        return True

    async def _ask_elsewhere(self, waiting: _Open, elsewhere: Elsewhere) -> None:
        if (answer := await elsewhere()) is not None:
            self.settle(waiting.question.id, answer)
        waiting.asked_elsewhere = False
        self._end_if_unheard(waiting)

    def _end_if_unheard(self, waiting: _Open) -> None:
        if not waiting.asked_elsewhere and not self.anyone_answers(waiting.question.kind):
            self.settle(waiting.question.id, None)
