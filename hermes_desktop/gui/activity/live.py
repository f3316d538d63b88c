"""The calls in flight, each with Cancel, and the button that pauses them all."""

import time

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import client_name, duration, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import button, column, label, row
from hermes_desktop.gui.widgets.paint import Run, dotted
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.staying import Staying
from hermes_desktop.model.activity import CallQuery
from hermes_desktop.model.agents import CallState, LiveCall

_MOST_ROWS = 5


def _state(state: CallState) -> Run:
    return {
        CallState.QUEUED: Run(f"◌ {tr('Queued')}", Tone.MUTED),
        CallState.ASKING: Run(f"◆ {tr('Asking')}", Tone.WARN),
        CallState.RUNNING: Run(f"◐ {tr('Running')}", Tone.INFO),
    }[state]


class LiveCalls(LiveWidget):
    resized = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._query = CallQuery()
        self._rows = Staying[LiveCall](lambda call: call.id)
        self._room = 0
        self._count = label(scale=0.93, bold=True, muted=True)
        self._pause = button(tr("Pause all calls"), lambda: controller.set_paused(True), "quiet")
        self.view = RowList(tr("Calls in flight"), lambda call: call.id, self._present)
        self.view.actioned.connect(lambda call: self.session.act(lambda api: api.cancel(call.id)))
        self.setLayout(column(row(self._count, None, self._pause), self.view, spacing=0))
        self.view.hide()

    def narrow(self, query: CallQuery) -> None:
        """Follow the filters for the agent, the server and the tool's name."""
        query = CallQuery(query.server, query.client, text=query.text.casefold())
        if query != self._query:
            self._query, self._rows = query, Staying(lambda call: call.id)
            self.invalidate()

    def concerns(self, changes: Changes) -> bool:
        return changes.calls or changes.panel

    def showEvent(self, event: QShowEvent) -> None:
        self._room = 0
        self.invalidate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.invalidate()

    def refresh(self) -> None:
        query = self._query
        calls = [
            call
            for call in self.session.calls
            if query.client in ("", call.agent)
            and query.server in ("", call.server)
            and query.text in call.tool.casefold()
        ]
        # No other call's Cancel may slide under the pointer, or under the keyboard.
        shown = self._rows.merge(calls)
        if not self.underMouse():
            shown = self._rows.sweep(self.view.current_key() if self.view.hasFocus() else None)
        self.view.set_items(shown)
        some = tr_n("{n} call in flight", "{n} calls in flight", len(calls))
        self._count.setText(some if calls else tr("No call in flight"))
        self._pause.setEnabled(not self.session.paused)
        self._make_room()
        self.count_down(bool(calls))

    def _make_room(self) -> None:
        """It never shrinks while in sight, or the record below would jump with every call."""
        rows = min(len(self.view.source.items), _MOST_ROWS)
        if rows > self._room:
            self._room = rows
            self.view.setMinimumHeight(self.view.sizeHintForRow(0))
            self.view.setMaximumHeight(rows * self.view.sizeHintForRow(0))
        self.view.setVisible(self._room > 0)

    def _present(self, call: LiveCall) -> Row:
        title, agent = f"{call.server} · {call.tool}", (Run(client_name(call.agent), Tone.INFO),)
        if self._rows.has_gone(call):
            return Row(title, (Run(f"○ {tr('Ended')}", Tone.MUTED),), agent, dimmed=True)
        facts = (duration(time.time() - call.since), call.progress_text)
        words = dotted([_state(call.state), *(Run(each, Tone.MUTED) for each in facts if each)])
        done = call.progress / call.total if call.progress and call.total else 0
        return Row(title, words, agent, action=tr("Cancel"), done=min(max(done, 0), 1))
