"""Asking for a server's new name."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.basic import add, captioned, line_edit
from hermes_desktop.model.messages import PanelError, say


class NameDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, name: str, use: Callable[[QWidget, str], Awaitable[bool]]
    ) -> None:
        super().__init__(parent, title, width=440)
        self._use = use
        self._name = line_edit(tr("New name"))
        self._name.setText(name)
        self._name.selectAll()
        add(self.body, captioned(self._name))
        self.offer(tr("Preview"), self._submit)
        self._name.setFocus()

    async def _submit(self) -> bool:
        if not (name := self._name.text().strip()):
            raise PanelError(say("The server needs a name", "Type one, such as github."))
        return await self._use(self, name)
