"""Asking for a server's new name."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.keys.field import Field
from hermes_desktop.gui.live_widget import Fetcher
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.basic import add, line_edit
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.keys.owner import NAME, Remark
from hermes_desktop.model.messages import say


class NameDialog(Dialog):
    def __init__(
        self,
        controller: Controller,
        title: str,
        name: str,
        use: Callable[[QWidget, str], Awaitable[bool]],
        replacing: str | None = None,
    ) -> None:
        super().__init__(controller.window, title, width=440)
        self._session, self._use, self._replacing = controller.session, use, replacing
        self._name = line_edit(tr("New name"))
        self._name.setText(name)
        self._name.selectAll()
        meaning = tr("Agents see it before each tool's name.")
        self._field = Field(self._name, tr("New name"), meaning, [NAME])
        add(self.body, self._field)
        self.offer(tr("Preview"), self._submit)
        self._name.setFocus()
        checker = Fetcher(self._session, self._check, self._session.failed.emit)
        self._name.textChanged.connect(lambda: checker.request())
        self.finished.connect(lambda: checker.abandon())
        checker.request()

    async def _check(self) -> None:
        await self._is_usable(self._name.text().strip())

    async def _is_usable(self, name: str) -> bool:
        remarks = [Remark(NAME, say("The server needs a name", "Type one, such as github."), True)]
        if name:
            remarks = await self._session.api.check_draft(Draft(name, {}), self._replacing)
        self._field.remark(remarks)
        return not any(each.path == NAME for each in remarks)

    async def _submit(self) -> bool:
        name = self._name.text().strip()
        return await self._is_usable(name) and await self._use(self, name)
