"""Changes of state and of breakers, what servers asked of the model, and revealed secrets."""

from hermes_desktop.gui.activity.base import RecordView
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.server_choice import ServerChoice
from hermes_desktop.gui.server_status import breaker_meaning, state_run
from hermes_desktop.gui.text import render, tr, worded
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import column, fill_height, row
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.table import Table, moment_cell
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.activity import Happening
from hermes_desktop.model.views import BreakerState, State


def _kinds() -> dict[str, str]:
    return {
        "state": tr("Connection"),
        "breaker": tr("Breaker"),
        "sampling": tr("Sampling"),
        "secret": tr("Secret"),
    }


def _value(happening: Happening) -> Run:
    value = happening.value
    if happening.kind == "state" and value in list(State):
        return state_run(State(value))
    if happening.kind == "secret":
        return Run(value)
    breakers = {
        BreakerState.OPEN.value: Run(f"■ {tr('Open')}", Tone.BAD),
        BreakerState.HALF_OPEN.value: Run(f"◧ {tr('Half open')}", Tone.WARN),
        BreakerState.CLOSED.value: Run(f"● {tr('Closed')}", Tone.GOOD),
    }
    return breakers.get(value, Run(value))


def _cells(each: Happening) -> tuple[Run | str, ...]:
    kind = _kinds().get(each.kind, each.kind)
    why = render(each.cause).title if each.cause else ""
    when = moment_cell(each.time)
    return when, each.server, kind, _value(each), why


class Timeline(RecordView):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._server = ServerChoice(self.session, self.invalidate)
        self._kind = Choice(tr("Kind"), {"": tr("All kinds")} | _kinds(), self.invalidate)
        widths = {tr("When"): 14, tr("Server"): 14, tr("Kind"): 13, tr("What"): 18, tr("Why"): 41}
        self._view = Table(tr("Timeline"), widths, _cells)
        self._view.set_items((), tr("Loading…"))
        self._view.chosen.connect(self._show_details)
        self._details = CodeView(tr("Details"))
        self._details.set_height_in_lines(5)
        rows = fill_height(self._view, 90)
        parts = row(self._server, self._kind, None), self.problem, rows, self._details
        self.setLayout(column(*parts, spacing=10, margins=(0, 10, 0, 10)))
        self._details.hide()

    def show_nothing(self) -> None:
        self._view.set_items((), "")

    async def fetch(self) -> None:
        self._server.refresh()
        found = await self.session.api.timeline(self._server.value(), self._kind.value())
        self._view.set_items(found, tr("Nothing of this kind has happened."))

    def _show_details(self) -> None:
        each = self._view.current()
        self._details.setVisible(each is not None)
        if each:
            meaning = breaker_meaning() if each.kind == "breaker" else ""
            lines = filter(None, (worded(each.cause), meaning))
            self._details.set(_value(each), *(f"\n{line}" for line in lines))
