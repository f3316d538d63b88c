"""All warnings, gravest first, with filters and an export."""

from functools import partial

from PySide6.QtGui import QShowEvent

from hermes_desktop.gui import evidence
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.files import ask_for_file, write_file
from hermes_desktop.gui.live_widget import LiveWidget
from hermes_desktop.gui.session import Changes
from hermes_desktop.gui.text import tr, tr_n, worded
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.warnings.accepting import accept
from hermes_desktop.gui.warnings.details import WarningDetails
from hermes_desktop.gui.warnings.wording import exported, kind_name, searchable, warning_row
from hermes_desktop.gui.widgets.banner import Notice
from hermes_desktop.gui.widgets.basic import button, column, row, rule, search_box, side_by_side
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.menus import Command, copying
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.views import WarningKind, WarningView


class ToReview(LiveWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller.session)
        self._controller = controller
        self._kept: dict[str, WarningView] = {}
        """Accepted here. They keep their rows while the page shows."""
        self._grants: dict[str, list[str]] = {}
        self._open: set[str] = set()
        self._search = search_box(tr("Search warnings"), self._filter)
        kinds = {kind.value: kind_name(kind) for kind in WarningKind}
        levels = {level.value: evidence.severity(level).text for level in reversed(Severity)}
        self._kind = Choice(tr("Kind"), {"": tr("All kinds")} | kinds, self._filter)
        self._severity = Choice(tr("Severity"), {"": tr("Any severity")} | levels, self._filter)
        self._server = Choice(tr("Server"), {"": tr("All servers")}, self._filter)
        self._export = button(tr("Export"), lambda: controller.start(self._save), icon="export")
        self.view = RowList(tr("Warnings"), lambda warning: warning.id, self._present)
        self.view.setMinimumWidth(280)
        self.view.offer(self._commands, several=True)
        self._details = WarningDetails(controller)
        self._details.accept_wanted.connect(lambda each: controller.start(self._accept, each))
        self._details.undo_wanted.connect(lambda each: controller.start(self._undo, each))
        self.view.chosen.connect(self._show_details)
        filters = self._search, self._kind, self._severity, self._server
        top = row(*filters, self._export, margins=(0, 12, 0, 12))
        panes = controller.remembered(
            "warnings", side_by_side(self.view, self._details, (430, 640))
        )
        self.setLayout(column(top, rule(), panes, spacing=0))

    def show_changes(self, server: str) -> None:
        warnings = self.session.warnings.get(server, ())
        self.reveal(next((w.id for w in warnings if w.kind is WarningKind.TOOLS_CHANGED), ""))

    def reveal(self, warning_id: str) -> None:
        self.refresh()
        self._search.clear()
        for box in (self._kind, self._severity, self._server):
            box.set("")
        self._filter()
        self.view.choose(warning_id)

    def _commands(self, warnings: list[WarningView]) -> list[Command | None]:
        """Text that may be an attack is accepted only beside its evidence, one at a time."""
        controller, first = self._controller, warnings[0]
        plain = [
            each
            for each in warnings
            if each.acceptable and each.id in self._open and not (each.findings or each.changes)
        ]
        words = "\n\n".join(worded(each.message) for each in warnings)
        commands = [copying(tr("Copy"), words)]
        if plain:
            dismiss = partial(controller.start, self._accept_all, plain)
            count = tr_n("Dismiss {n} warning", "Dismiss {n} warnings", len(plain))
            commands.append(Command(count, dismiss, "accept"))
        if len(warnings) == 1 and first.server:
            show = partial(controller.server_wanted.emit, first.server, first.tool or "")
            commands.append(Command(tr("Show server"), show, "servers"))
        return [*commands]

    async def _accept_all(self, warnings: list[WarningView]) -> None:
        for warning in warnings:
            await self._accept(warning)

    def concerns(self, changes: Changes) -> bool:
        return bool(changes.warnings or changes.tools)

    def showEvent(self, event: QShowEvent) -> None:
        self._kept.clear()
        self._grants.clear()
        self.invalidate()

    def refresh(self) -> None:
        present = {each.id: each for each in self.session.all_warnings()}
        for back in present.keys() - self._open:  # It was undone, or its cause has come again.
            self._kept.pop(back, None)
            self._grants.pop(back, None)
        self._open = set(present)
        warnings = list((present | self._kept).values())
        warnings.sort(key=lambda each: (-evidence.rank(each.severity), -(each.time or 0), each.id))
        none = tr(
            "No warnings. One appears here when a server changes its tools, or when its text "
            "tries to steer the model."
        )
        self.view.placeholder = tr("No warning matches.") if warnings else none
        self.view.set_items(warnings)
        self._list_servers({each.server for each in warnings if each.server})
        self._show_details()

    def _present(self, warning: WarningView) -> Row:
        return warning_row(warning, accepted=warning.id in self._grants)

    async def _accept(self, warning: WarningView) -> None:
        self.view.setFocus()
        self._kept[warning.id] = warning
        try:
            self._grants[warning.id] = await accept(self._controller, [warning])
        except PanelError:
            self._kept.pop(warning.id, None)
            raise
        finally:
            self.invalidate()

    async def _undo(self, warning: WarningView) -> None:
        self.view.setFocus()
        for grant in self._grants.get(warning.id, ()):
            await self.session.api.revoke(grant)
        self._grants.pop(warning.id, None)
        self.invalidate()

    def _list_servers(self, names: set[str]) -> None:
        kept = sorted((names | {self._server.value()}) - {""})
        self._server.offer({"": tr("All servers")} | {name: name for name in kept})

    def _show_details(self) -> None:
        self._details.present(self.view.current(), self._grants.get(self.view.current_key() or ""))
        self._export.setEnabled(self.view.current() is not None)

    def _filter(self) -> None:
        query = self._search.text().strip().casefold()
        kind, level, server = (box.value() for box in (self._kind, self._severity, self._server))

        def accepts(warning: WarningView) -> bool:
            return (
                kind in ("", warning.kind)
                and level in ("", warning.severity)
                and server in ("", warning.server)
                and (not query or query in searchable(warning))
            )

        self.view.set_filter(accepts)

    async def _save(self) -> None:
        if path := await ask_for_file(self, tr("Export the warnings shown"), "warnings.json"):
            shown = [each for each in self.view.rows.shown() if each.id in self._open]
            await write_file(path, exported(shown))
            title = tr_n("Exported {n} warning", "Exported {n} warnings", len(shown))
            self._controller.told.emit(Notice(Tone.GOOD, title, str(path)))
