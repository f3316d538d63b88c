"""What waits for the user, each with its button."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal

from hermes_desktop.gui import locking
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.servers.notices import next_steps
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import client_name, render, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Step
from hermes_desktop.gui.widgets.basic import column
from hermes_desktop.gui.widgets.menus import Command
from hermes_desktop.gui.widgets.paint import Run, dotted
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.staying import Staying
from hermes_desktop.model.needs import Need, NeedKind, needs


def _key(need: Need) -> str:
    return f"{need.kind}\n{need.id}"


def _kind(need: Need) -> Run:
    grave_question = tr("Possible hijack") if need.grave else tr("Question")
    shape, word = {
        NeedKind.QUESTION: ("◆", grave_question),
        NeedKind.SIGN_IN: ("◆", tr("Sign-in needed")),
        NeedKind.WARNING: ("▲", tr("Warning")),
        NeedKind.FAILURE: ("✕", tr("Not working")),
        NeedKind.BREAKER: ("■", tr("Calls are refused for now")),
        NeedKind.UPDATE: ("↑", tr("Update")),
    }[need.kind]
    mild = Tone.INFO if need.kind is NeedKind.UPDATE else Tone.WARN
    return Run(f"{shape} {word}", Tone.BAD if need.grave else mild)


class Needs(LiveWidget):
    counted = Signal(int)

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._rows = Staying[Need](_key)
        self.view = RowList(tr("Needs you"), _key, self._present)
        self.view.placeholder = tr(
            "Nothing needs you. Questions, sign-ins, warnings, failures and updates appear here."
        )
        self.view.actioned.connect(lambda need: self._steps(need)[0].run())
        self.view.offer(lambda chosen: [Command(*step) for step in self._steps(chosen[0])])
        self.view.left.connect(self.refresh)
        self.setLayout(column(self.view))

    def concerns(self, changes: Changes) -> bool:
        return bool(changes.servers or changes.order or changes.warnings or changes.questions)

    def refresh(self) -> None:
        session = self.session
        questions = (replace(q, asked_by=client_name(q.asked_by)) for q in session.questions)
        found = needs(session.ordered_servers(), session.all_warnings(), questions)
        if not self.view.underMouse():  # Under the pointer, rows keep their places.
            self._rows = Staying(_key)
        self.view.set_items(self._rows.merge(found))
        self.counted.emit(len(found))

    def _present(self, need: Need) -> Row:
        title = render(need.message).title
        if self._rows.has_gone(need):
            return Row(title, (Run(f"○ {tr('No longer needed')}", Tone.MUTED),), dimmed=True)
        facts = [_kind(need), *([Run(need.server, Tone.MUTED)] if need.server else [])]
        steps = self._steps(need)
        return Row(title, dotted(facts), action=steps[0].text if steps else "")

    def _steps(self, need: Need) -> tuple[Step, ...]:
        """The first is the row's button."""
        controller, name = self._controller, need.server
        server = self.session.servers.get(name)
        show = Step(tr("Show server"), partial(controller.server_wanted.emit, name, ""))
        if need.kind is NeedKind.QUESTION:
            return (Step(tr("Answer"), partial(controller.question_wanted.emit, need.id)),)
        if need.kind is NeedKind.WARNING:
            return (Step(tr("Review"), partial(controller.warning_wanted.emit, need.id)),)
        if server is None:
            return ()
        if need.kind is NeedKind.SIGN_IN:
            return controller.step(tr("Sign in"), controller.sign_in, name), show
        if need.kind is NeedKind.BREAKER:
            reset = partial(self.session.act, lambda api: api.reset_breaker(name))
            return Step(tr("Reset"), reset), show
        if need.kind is NeedKind.UPDATE:
            notice = locking.update_notice(server, controller)
            return *(notice.steps if notice else ()), show
        return *next_steps(server, need.message, controller), show
