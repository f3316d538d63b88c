"""The one dialog that adds and edits a server."""

import asyncio
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtWidgets import QLayout, QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.editing.catalogue import CatalogueDialog
from hermes_desktop.gui.editing.connection_test import ConnectionTest
from hermes_desktop.gui.editing.form import ServerForm
from hermes_desktop.gui.editing.importing import ImportDialog
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.banner import Step
from hermes_desktop.gui.widgets.basic import add, button, column, fill_height, row, rule, scrolling
from hermes_desktop.gui.widgets.texts import CodeEdit
from hermes_desktop.model.apps import ImportSource
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.messages import PanelError


class PasteBox(CodeEdit):
    pasted = Signal()

    def __init__(self) -> None:
        super().__init__(tr("Snippet"))
        self.setPlaceholderText(tr("Paste JSON, YAML, a command line or a URL from a README"))
        self.set_height_in_lines(3)

    def insertFromMimeData(self, source: QMimeData) -> None:
        super().insertFromMimeData(source)
        self.pasted.emit()


class ServerDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        controller: Controller,
        draft: Draft | None,
        replacing: str | None = None,
    ) -> None:
        title = tr("Edit {server}").format(server=replacing) if replacing else tr("Add a server")
        super().__init__(parent, title, width=920, height=580)
        self.saved = ""
        self._controller, self._replacing = controller, replacing
        self._testing: asyncio.Task[None] | None = None
        self._form, self._test_pane, self._paste = (
            ServerForm(controller.session, replacing),
            ConnectionTest(),
            PasteBox(),
        )
        self.finished.connect(self._form.stop_checking)
        self._form.edited.connect(self._stop_test)  # Its result would be about other settings.
        self._paste.setParent(self)
        self._paste.setHidden(draft is not None)
        left = column(margins=(0, 0, 10, 0))
        if draft is None:
            add(left, self._sources(), rule())
        add(left, self._form, None)
        panes = row(fill_height(scrolling(left), 200), self._test_pane, spacing=12)
        panes.setStretch(0, 3)
        panes.setStretch(1, 2)
        add(self.body, panes)
        add(self.buttons, button(tr("Test"), self._start_test))
        self.offer(tr("Preview"), self._save)
        if draft:
            self._form.load(draft)
        (self._form.name if draft else self._paste).setFocus()

    def holds_edits(self) -> bool:
        is_new = not self._replacing and not self._form.is_empty()
        return is_new or self._form.is_edited() or bool(self._paste.toPlainText().strip())

    def _sources(self) -> QLayout:
        self._paste.pasted.connect(lambda: self.attempt(self._read_pasted))
        buttons = row(
            button(tr("Fill in the form"), lambda: self.attempt(self._read_pasted)),
            None,
            button(tr("Catalogue"), lambda: self.attempt(self._pick), "quiet"),
            button(tr("Import"), lambda: self.attempt(partial(self._import, None)), "quiet"),
        )
        return column(self._paste, buttons, spacing=6)

    async def _read_pasted(self) -> None:
        pasted = await self._controller.session.api.read_pasted(self._paste.toPlainText())
        if len(pasted.drafts) > 1:
            await self._import(pasted)
        else:
            self._load(pasted.drafts[0])

    async def _pick(self) -> None:
        catalogue = CatalogueDialog(self, self._controller)
        if draft := await catalogue.pick():
            self._load(draft)
        elif catalogue.added:
            self.saved = catalogue.added
            self.accept()

    async def _import(self, pasted: ImportSource | None) -> None:
        if name := await import_servers(self, self._controller, pasted):
            self.saved = name
            self.accept()

    def _load(self, draft: Draft) -> None:
        self._stop_test()
        self._paste.clear()  # It may hold a secret, which the form conceals.
        self._form.load(draft)
        self._form.name.setFocus()

    def _start_test(self) -> None:
        if self._testing is None or self._testing.done():
            self._testing = self.attempt(self._test)

    def _stop_test(self) -> None:
        if self._testing:
            self._testing.cancel()
        self._test_pane.end()

    async def _test(self) -> None:
        draft = await self._form.draft()
        if draft.notes:
            raise PanelError(draft.notes[0])
        self._test_pane.begin(Step(tr("Stop"), self._stop_test))
        try:
            result = await self._controller.session.api.try_draft(draft, self._replacing)
        finally:
            self._test_pane.end()
        self._test_pane.present(result)

    async def _save(self) -> bool:
        draft, session = await self._form.draft(), self._controller.session
        words = tr("Add {server}?"), tr("The server starts once it is added."), tr("Add server")
        if self._replacing:
            words = tr("Save {server}?"), tr("The change applies at once."), tr("Save")
        edit = partial(session.api.save, [draft], self._replacing)
        title, meaning, verb = words
        if done := await self._controller.change(
            title.format(server=draft.name), meaning, verb, edit, self
        ):
            self.saved = draft.name
        return done


async def edit_draft(
    parent: QWidget, controller: Controller, draft: Draft | None, replacing: str | None = None
) -> str:
    """The name of the server that was saved, or ""."""
    if draft and replacing:  # The form also shows what is about the entry.
        saved = await controller.session.api.key_values(Owner(replacing))
        around = {key: saved[key] for key in ("enabled", "desktop") if key in saved}
        draft = replace(draft, settings=draft.settings | around)
    dialog = ServerDialog(parent, controller, draft, replacing)
    await dialog.ask()
    return dialog.saved


async def import_servers(
    parent: QWidget, controller: Controller, pasted: ImportSource | None = None
) -> str:
    """The name of a server that was imported, or ""."""
    dialog = ImportDialog(
        parent, controller, pasted, lambda over, each: edit_draft(over, controller, each)
    )
    await dialog.ask()
    return dialog.saved
