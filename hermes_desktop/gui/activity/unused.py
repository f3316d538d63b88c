"""Choosing which of the unused tools to switch off."""

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import about_tokens, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import add, paragraph
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.texts import Line
from hermes_desktop.model.views import ToolView


class UnusedDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, tools: list[ToolView], direct: set[str]
    ) -> None:
        super().__init__(parent, tr("Switch off these tools?"), width=600)
        self._session, self._direct = session, direct
        self._going = {tool for tool in tools if tool.server not in direct}
        self._view = RowList(tr("Unused tools"), lambda t: f"{t.server}\n{t.name}", self._row)
        self._view.setMinimumHeight(280)
        self._view.set_items(sorted(tools, key=lambda tool: tool.server in direct))
        self._view.switched.connect(self._switch)
        self._saving = Line()
        meaning = tr(
            "No call to them was seen in this period. Each switch shows how its tool ends up. "
            "Tools of direct servers stay on unless you say otherwise."
        )
        add(self.body, paragraph(meaning), self._view, self._saving)
        self._go = self.offer(tr("Switch off"), self._apply, default=False)
        self._count()

    def _row(self, tool: ToolView) -> Row:
        cost = about_tokens(tool.tokens)
        chips = (Run(tr("calls not seen"), Tone.WARN),) if tool.server in self._direct else ()
        subtitle = Run(f"{tool.server} · {cost}", Tone.MUTED)
        return Row(tool.name, (subtitle,), chips, tool not in self._going)

    def _switch(self, tool: ToolView) -> None:
        self._going ^= {tool}
        self._view.viewport().update()
        self._count()

    def _count(self) -> None:
        count = tr_n("{n} tool", "{n} tools", len(self._going))
        cost = about_tokens(sum(tool.tokens for tool in self._going))
        self._saving.set(Run(tr("To switch off: {tools}, {cost}").format(tools=count, cost=cost)))
        self._go.setEnabled(bool(self._going))

    async def _apply(self) -> None:
        for server in sorted({tool.server for tool in self._going}):
            names = sorted(tool.name for tool in self._going if tool.server == server)
            self._session.edited.emit(
                await self._session.api.set_tools_enabled(server, names, False)
            )
