"""For each server, what protects it and the next step."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeyEvent

from hermes_desktop.gui import locking
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Step
from hermes_desktop.gui.widgets.basic import column
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.table import Table
from hermes_desktop.model.protection import Cover, Guard, next_guard, protection
from hermes_desktop.model.views import ServerView

_MOST_ROWS = 12


def _guard_words() -> dict[Guard, tuple[str, str]]:
    return {
        Guard.ROUTED: (tr("Routed"), tr("Hermes reaches it through Hermes Desktop.")),
        Guard.KEYRING: (
            tr("Keyring"),
            tr(
                "Its secrets and its login are in the keyring. "
                "Variable: one is in .env or the environment."
            ),
        ),
        Guard.HELD: (tr("Held"), tr("New, changed and flagged tools wait for your approval.")),
        Guard.LOCKED: (tr("Locked"), tr("It runs only the version that you approved.")),
        Guard.CONFINED: (tr("Confined"), tr("It sees only the folders and hosts that you grant.")),
    }


def _cover_run(cover: Cover) -> Run:
    return {
        Cover.ON: Run(f"● {tr('Yes')}", Tone.GOOD),
        Cover.PARTLY: Run(f"◐ {tr('If flagged')}", Tone.PLAIN),
        Cover.VARIABLE: Run(f"◐ {tr('Variable')}", Tone.PLAIN),
        Cover.OFF: Run(f"○ {tr('No')}", Tone.PLAIN),
        Cover.BYPASSED: Run(f"▲ {tr('Bypassed')}", Tone.WARN),
        Cover.NOT_APPLICABLE: Run(tr("n/a"), Tone.MUTED),
    }[cover]


class _Steps(Table):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current():
            self.clicked.emit(self.currentIndex().siblingAtColumn(self.source.columnCount() - 1))
        else:
            super().keyPressEvent(event)


class Protection(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller = controller
        guards = dict(_guard_words().values())
        widths = {tr("Server"): 18} | dict.fromkeys(guards, 12) | {tr("Next step"): 22}
        self._table = _Steps(tr("Protection"), widths, self._cells, lambda server: server.name)
        self._table.source.meanings = guards
        self._table.setAccessibleDescription(tr("Enter takes the next step."))
        self._table.clicked.connect(self._clicked)
        self._table.doubleClicked.connect(self._show_server)
        self.setLayout(column(self._table))

    def concerns(self, changes: Changes) -> bool:
        return bool(changes.servers or changes.order)

    def refresh(self) -> None:
        table, servers = self._table, [s for s in self.session.ordered_servers() if s.enabled]
        table.set_items(servers, tr("All servers are switched off."))
        rows = min(max(len(servers), 3), _MOST_ROWS)
        line = max(table.sizeHintForRow(0), self.fontMetrics().height() + 8)
        table.setFixedHeight(table.header().sizeHint().height() + rows * line + 4)

    def _cells(self, server: ServerView) -> list[Run | str]:
        step = self._step(server)
        last = Run(f"{step.text} →", Tone.INFO) if step else Run(tr("None left"), Tone.MUTED)
        return [server.name, *map(_cover_run, protection(server).values()), last]

    def _step(self, server: ServerView) -> Step | None:
        controller, name = self._controller, server.name
        hold = partial(self.session.act, lambda api: api.set_option(name, "hold", True))
        steps: dict[Guard | None, Step] = {
            Guard.ROUTED: controller.step(tr("Route"), controller.route, name),
            Guard.KEYRING: controller.step(tr("Move secrets"), controller.migrate_secrets, name),
            Guard.HELD: Step(tr("Hold changes"), hold),
            Guard.LOCKED: controller.step(tr("Lock"), locking.install, controller, name),
            Guard.CONFINED: Step(tr("Confine"), partial(controller.permissions_wanted.emit, name)),
        }
        return steps.get(next_guard(server))

    def _clicked(self, index: QModelIndex) -> None:
        is_last = index.column() == self._table.source.columnCount() - 1
        if is_last and (step := self._step(self._table.source.items[index.row()])):
            step.run()

    def _show_server(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self._controller.server_wanted.emit(self._table.source.items[index.row()].name, "")
