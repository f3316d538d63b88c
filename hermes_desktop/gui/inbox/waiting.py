"""The questions that wait. None is shown in place of another unless the user picks it."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.inbox.question import QuestionView, no_longer_waiting, time_left
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.question_words import question_title
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import client_name, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import button, column, holder, side_by_side
from hermes_desktop.gui.widgets.paint import Run, dotted
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.staying import Staying
from hermes_desktop.model.views import Question, QuestionKind


class Waiting(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._rows = Staying[Question](lambda question: question.id)
        self._views: dict[str, QuestionView] = {}
        self.view = RowList(tr("Questions"), lambda question: question.id, self._present)
        self.view.placeholder = tr(
            "Nothing is waiting. Calls that need your consent, and servers' questions, appear here."
        )
        self.view.setMinimumWidth(260)
        self.view.chosen.connect(self._show_chosen)
        self.next = button(tr("Next question"), self._choose_next)
        self._nothing, self._stack = QWidget(), QStackedWidget()
        self._stack.addWidget(self._nothing)
        details = holder(column(self._stack, margins=(22, 16, 0, 16)))
        panes = side_by_side(self.view, details, (360, 710))
        self.setLayout(column(controller.remembered("inbox", panes)))

    def concerns(self, changes: Changes) -> bool:
        return changes.questions

    def showEvent(self, event: QShowEvent) -> None:
        self.drop_settled()

    def drop_settled(self) -> None:
        self._rows.merge(self.session.questions)
        self._rows.sweep()
        self.invalidate()

    def refresh(self) -> None:
        questions = self._rows.merge(self.session.questions, self.view.current_key())
        self.view.set_items(questions)
        for gone in self._views.keys() - {each.id for each in questions}:
            self._stack.removeWidget(view := self._views.pop(gone))
            view.deleteLater()
        self._show_chosen()
        self.count_down(bool(self.session.questions))

    def _others(self) -> list[Question]:
        return [each for each in self.session.questions if each.id != self.view.current_key()]

    def _choose_next(self) -> None:
        self.view.setFocus()
        if others := self._others():
            shown = self.view.currentIndex().row()
            later = (each for each in others if self.view.index_of(each.id).row() > shown)
            self.view.choose(next(later, others[0]).id)

    def _show_chosen(self) -> None:
        question = self.view.current()
        if question and question.id not in self._views:
            view = self._views[question.id] = QuestionView(self.session, question)
            view.settled.connect(self.invalidate)
            self._stack.addWidget(view)
        self._stack.setCurrentWidget(self._views[question.id] if question else self._nothing)
        self.next.setEnabled(bool(self._others()))

    def _present(self, question: Question) -> Row:
        view, gone = self._views.get(question.id), self._rows.has_gone(question)
        state = no_longer_waiting() if gone else Run(f"◆ {time_left(question)}", Tone.WARN)
        state = (view and view.outcome) or state
        if question.kind is not QuestionKind.APPROVAL:
            return Row(question_title(question), (state,), dimmed=gone)
        who = Run(client_name(question.asked_by), Tone.MUTED), Run(question.server, Tone.MUTED)
        suspect = question.may_be_hijacked
        kind = Run(tr("possible hijack"), Tone.BAD) if suspect else Run(tr("approval"), Tone.INFO)
        return Row(question.text, dotted([state, *who]), (kind,), dimmed=gone)
