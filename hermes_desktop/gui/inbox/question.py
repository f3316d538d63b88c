"""One question and its answers: a call that waits for consent, or a server's form or link."""

import re
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.forms.form import SchemaForm
from hermes_desktop.gui.inbox.arguments import Arguments
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.question_words import question_title
from hermes_desktop.gui.session import Changes, Session
from hermes_desktop.gui.text import client_name, duration, render, tooltip, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import (
    Part,
    add,
    button,
    column,
    fill_height,
    heading,
    holder,
    row,
    scrolling,
)
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block, Line
from hermes_desktop.model.agents import Remember
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.views import Question, QuestionKind
from hermes_desktop.platform.browser import open_in_browser, web_host

_ACCEPT: Json = {"action": "accept"}
_DECLINE: Json = {"action": "decline"}


def time_left(question: Question) -> str:
    return tr("{time} left").format(time=duration(question.expires_at - time.time()))


def no_longer_waiting() -> Run:
    return Run(f"○ {tr('No longer waiting')}", Tone.MUTED)


def _reason(question: Question) -> list[Part]:
    if question.why is None:
        return []
    title, advice, passage = render(question.why)
    if not question.may_be_hijacked:
        return [heading(tr("Why Hermes Desktop asks")), Block(title)]
    alarm = Banner(Notice(Tone.BAD, title, advice))
    value = re.escape(question.why.values.get("value", ""))
    pieces = re.split(f"({value})", passage, flags=re.IGNORECASE) if value else [passage]
    runs = (
        Run(piece, Tone.BAD, marked=True) if at % 2 else Run(piece)
        for at, piece in enumerate(pieces)
    )
    return [alarm, heading(tr("What the model read")), Block(*runs)] if passage else [alarm]


class QuestionView(LiveWidget):
    """It shows one question for good, so a late click cannot answer another."""

    settled = Signal()

    def __init__(self, session: Session, question: Question) -> None:
        super().__init__(session)
        self.question = question
        self.outcome: Run | None = None
        self._answering = False
        self._status, self._problem, self._buttons = Line(), Banner(), row(spacing=6)
        self._answers = holder(self._buttons)
        body = {
            QuestionKind.APPROVAL: self._approval,
            QuestionKind.URL: self._link,
            QuestionKind.FORM: self._form,
        }[question.kind]()
        title = Block(Run(question_title(question), bold=True), scale=1.15)
        self.setLayout(column(title, *body, self._problem, self._status, self._answers))
        session.answered.connect(self._answered)

    def concerns(self, changes: Changes) -> bool:
        return changes.questions

    def refresh(self) -> None:
        is_open = any(each.id == self.question.id for each in self.session.questions)
        waits = is_open and self.outcome is None
        usable = waits and not self._answering
        if not usable and self._answers.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()  # Or else Qt hands the keyboard to whichever button is next.
        self._answers.setEnabled(usable)
        lapse = tr("Without an answer it is declined.")
        left = Run(time_left(self.question), bold=True), Run(f" · {lapse}", Tone.MUTED)
        self._status.set(*left if waits else [self.outcome or no_longer_waiting()])
        self.count_down(waits)

    def _approval(self) -> list[Part]:
        question, suspect = self.question, self.question.may_be_hijacked
        lapses = tr("You are asked again if the tool's definition changes.")
        for remember, caption, done in (
            (Remember.ONCE, tr("Allow once"), tr("Allowed once")),
            (Remember.SESSION, tr("For this session"), tr("Allowed for this session")),
            (Remember.ALWAYS, tr("Always"), tr("Always allowed")),
        ):
            yes = (_ACCEPT | {"remember": remember.value}).copy
            if remember is Remember.ONCE:
                add(
                    self._buttons,
                    self._yes(caption, yes, done, primary=not suspect),
                )
            elif question.can_remember:
                lasting = self._yes(caption, yes, done)
                lasting.setToolTip(tooltip(lapses))
                add(self._buttons, lasting)
        deny = self._no(tr("Deny"), tr("Denied"), primary=suspect)
        add(self._buttons, None, deny)
        count = tr_n("{n} argument", "{n} arguments", len(question.payload))
        return [
            *_reason(question),
            heading(count),
            fill_height(Arguments(question.payload), 110),
        ]

    def _link(self) -> list[Part]:
        url = str(self.question.payload.get("url", ""))
        if host := web_host(url):
            go = partial(open_in_browser, url)
            add(
                self._buttons, self._yes(tr("Open in browser"), _ACCEPT.copy, tr("Opened"), then=go)
            )
            verdict: QWidget = Block(Run(tr("The page is on {host}").format(host=host), bold=True))
        else:
            advice = tr("Only http and https links are opened.")
            verdict = Banner(Notice(Tone.BAD, tr("This is not a web address"), advice))
        return [*self._from_server(heading(tr("Address")), Block(url, mono=True)), verdict]

    def _form(self) -> list[Part]:
        form = SchemaForm(self.question.payload)

        def filled_in() -> Json:
            return _ACCEPT | {"content": form.value()}

        add(self._buttons, self._yes(tr("Send to the server"), filled_in, tr("Sent")))
        return self._from_server(form)

    def _from_server(self, *parts: Part) -> list[Part]:
        """All that the server wrote stays inside a frame, under a label that does not scroll."""
        add(self._buttons, None, self._no(tr("Decline"), tr("Declined")))
        advice = tr("The server wrote what is in the frame. Answering it approves no call.")
        if self.question.asked_by:
            during = tr("It came during a call by {agent}.")
            advice += " " + during.format(agent=client_name(self.question.asked_by))
        frame = QFrame()
        frame.setObjectName("card")
        content = column(Block(self.question.text), *parts, None, margins=(0, 0, 6, 0))
        frame.setLayout(column(scrolling(content), margins=(12, 12, 6, 12)))
        label = Banner(Notice(Tone.WARN, tr("Not from Hermes Desktop"), advice))
        return [label, fill_height(frame, 110)]

    def _yes(
        self,
        caption: str,
        answer: Callable[[], Json],
        done: str,
        *,
        primary: bool = False,
        then: Callable[[], None] = lambda: None,
    ) -> QPushButton:
        send = partial(self._start, answer, Run(f"● {done}", Tone.GOOD), then)
        return button(caption, send, "primary" if primary else "plain")

    def _no(self, caption: str, done: str, *, primary: bool = False) -> QPushButton:
        send = partial(self._start, _DECLINE.copy, Run(f"⊘ {done}", Tone.BAD), lambda: None)
        return button(caption, send, "primary" if primary else "plain")

    def _start(self, answer: Callable[[], Json], outcome: Run, then: Callable[[], None]) -> None:
        self._problem.set(None)
        try:
            given = answer()
        except PanelError as error:
            self._problem.set(Notice.of(error.message))
            return
        self._answering = True
        self.refresh()
        self.session.spawn(self._send(given, outcome, then))

    async def _send(self, answer: Json, outcome: Run, then: Callable[[], None]) -> None:
        try:
            await self.session.api.answer(self.question.id, answer)
            self.outcome = outcome
            then()
        finally:
            self._answering = False
            # By way of the session, since this view may have been disposed of meanwhile.
            self.session.answered.emit(self.question.id)

    def _answered(self, question_id: str) -> None:
        if question_id == self.question.id:
            self.refresh()
            self.settled.emit()


async def answer_over(parent: QWidget, session: Session, question: Question) -> None:
    """For someone who asked to see it here. Closing the dialog leaves it in the inbox."""
    dialog = Dialog(parent, tr("Your call waits for an answer"), width=620, height=520)
    view = QuestionView(session, question)
    view.settled.connect(dialog.accept)
    dialog.body.addWidget(view, 1)
    dialog.cancel.setText(tr("Close"))
    dialog.cancel.setFocus()
    await dialog.ask()
