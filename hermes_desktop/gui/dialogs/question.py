"""Questions from servers, and calls that wait for consent."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from hermes_desktop.gui.browser import open_in_browser, web_host
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.forms.form import SchemaForm
from hermes_desktop.gui.session import Changes, Session
from hermes_desktop.gui.text import as_json, client_name, clock, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import add, column, heading, scrolling
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block, CodeView
from hermes_desktop.model.messages import Json
from hermes_desktop.model.views import Question, QuestionKind


class QuestionDialog(Dialog):
    """It appears unasked, perhaps in the middle of typing, so Enter and Space never agree."""

    def __init__(self, parent: QWidget, session: Session, question: Question) -> None:
        title = {
            QuestionKind.APPROVAL: tr("Allow this call to {server}?"),
            QuestionKind.URL: tr("{server} wants you to open a page"),
            QuestionKind.FORM: tr("{server} has a question"),
        }[question.kind]
        super().__init__(parent, title.format(server=question.server), width=580)
        self.question = question
        self._session = session
        self._answering = False
        self.cancel.setText(tr("Decline"))
        {
            QuestionKind.APPROVAL: self._ask_approval,
            QuestionKind.URL: self._ask_to_open,
            QuestionKind.FORM: self._ask_form,
        }[question.kind]()
        origin = tr("Asked by {client}. Without an answer it is declined at {time}.").format(
            client=client_name(question.asked_by or "") or question.server,
            time=clock(question.expires_at),
        )
        add(self.body, Block(Run(origin, Tone.MUTED), scale=0.93))

    def _ask_approval(self) -> None:
        arguments = CodeView(tr("Arguments"), as_json(self.question.payload))
        add(self.body, Block(Run(self.question.text, bold=True)))
        add(self.body, heading(tr("Arguments")), arguments)
        self.offer(tr("Allow once"), lambda: self._accept({}), default=False)

    def _ask_to_open(self) -> None:
        url = str(self.question.payload.get("url", ""))
        host = web_host(url)
        words = column(Block(self.question.text), heading(tr("Address")), Block(url, mono=True))
        self._add_scrolling(words, 130)
        if not host:
            advice = tr("Only http and https links are opened.")
            add(self.body, Banner(Notice(Tone.BAD, tr("This is not a web address"), advice)))
            return

        async def agree() -> None:
            await self._accept({})
            open_in_browser(url)

        add(self.body, Block(Run(tr("The page is on {host}").format(host=host), bold=True)))
        self.offer(tr("Open in browser"), agree, default=False)

    def _ask_form(self) -> None:
        form = SchemaForm(self.question.payload)
        self._add_scrolling(column(Block(self.question.text), form), 340)
        self.offer(tr("Send"), lambda: self._accept({"content": form.value()}), default=False)

    def _add_scrolling(self, content: QVBoxLayout, height: int) -> None:
        content.addStretch()
        content.setContentsMargins(0, 0, 6, 0)
        area = scrolling(content)
        area.setMinimumHeight(height)
        self.body.addWidget(area, 1)

    async def _accept(self, more: Json) -> None:
        self._answering = True
        try:
            await self._session.api.answer(self.question.id, {"action": "accept", **more})
        finally:
            self._answering = False

    def withdraw(self) -> None:
        """The question is gone. If our own answer did that, let the answer finish."""
        if not self._answering:
            self.reject()


class Questions(QObject):
    """Shows the service's questions one at a time, and withdraws those that have lapsed."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._dialog: QuestionDialog | None = None
        self._asking = False
        session.changed.connect(self._changed)

    def _changed(self, changes: Changes) -> None:
        if not changes.questions:
            return
        if self._dialog and not self._is_open(self._dialog.question):
            self._dialog.withdraw()
        if self._session.questions and not self._asking:
            self._asking = True
            self._session.spawn(self._ask_all())

    def _is_open(self, question: Question) -> bool:
        return any(each.id == question.id for each in self._session.questions)

    async def _ask_all(self) -> None:
        asked: set[str] = set()
        try:
            while waiting := [each for each in self._session.questions if each.id not in asked]:
                asked.add(waiting[0].id)
                await self._ask(waiting[0])
        finally:
            self._asking, self._dialog = False, None

    async def _ask(self, question: Question) -> None:
        self._dialog = QuestionDialog(self._window, self._session, question)
        QApplication.alert(self._window)
        accepted = await self._dialog.ask()
        self._dialog = None
        if not accepted and self._is_open(question):
            self._session.act(lambda api: api.answer(question.id, {"action": "decline"}))
