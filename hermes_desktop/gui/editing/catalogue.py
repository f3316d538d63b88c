"""The one dialog that leads from a search to a connected server."""

from functools import partial

from PySide6.QtWidgets import QAbstractButton, QWidget

from hermes_desktop.control.adding import Adding
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.editing.adding_view import AddingView
from hermes_desktop.gui.editing.offer_form import OfferForm
from hermes_desktop.gui.editing.offer_list import OfferList
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.undoing import Reversal
from hermes_desktop.gui.widgets.basic import add, button, clear, column, fill_height, holder, row
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import EditResult


class CatalogueDialog(Dialog):
    def __init__(self, parent: QWidget, controller: Controller) -> None:
        super().__init__(parent, tr("Catalogue"), width=920, height=580)
        self.added = ""
        """The name of the server that was added."""
        self._controller = controller
        self._session = session = controller.session
        self._for_editor: Draft | None = None
        self._adding: Adding | None = None
        self._form: OfferForm | None = None
        self._list, self._right = OfferList(self, session), column()
        self._list.view.chosen.connect(self._show_offer)
        self._list.entered.connect(self._focus_form)
        self._list.view.doubleClicked.connect(self._focus_form)
        panes = row(self._list, holder(self._right), spacing=16)
        panes.setStretch(0, 2)
        panes.setStretch(1, 3)
        self._choosing, self._progress = holder(panes), AddingView(self, session)
        add(self.body, fill_height(holder(column(self._choosing, self._progress)), 280))
        self._edit = button(tr("Open in the editor"), lambda: self.attempt(self._open_in_editor))
        self._add = button(tr("Add"), lambda: self.attempt(self._begin), "primary")
        self._back = button(tr("Back"), lambda: self.attempt(self._go_back))
        self._keep = button(tr("Keep it anyway"), self._keep_it)
        self._again = button(tr("Try again"), lambda: self.attempt(self._go_on), "primary")
        self._done = button(tr("Done"), self.accept, "primary")
        self._actions = self._edit, self._add, self._back, self._keep, self._again, self._done
        add(self.buttons, *self._actions)
        self._show_page(self._choosing, self._edit, self._add)
        self._show_offer()
        self._list.search.setFocus()
        self.attempt(self._list.load)

    async def pick(self) -> Draft | None:
        """Run the dialog. Returns a draft if the user wants the full editor instead."""
        await self.ask()
        if self._adding and self.added:
            _offer_undo(self._controller, self._adding)
        else:
            await self._take_back()
        return self._for_editor

    def holds_edits(self) -> bool:
        return not self.added and bool(self._adding or (self._form and self._form.has_answers()))

    async def _take_back(self) -> None:
        if self._adding:
            await self._adding.take_back(self._session.api)
            self._controller.undoing.withdraw_edit()

    def _show_page(self, page: QWidget, *offered: QAbstractButton) -> None:
        for each in (self._choosing, self._progress):
            each.setVisible(each is page)
        for action in self._actions:
            action.setVisible(action in offered)
        (offered[-1] if offered else self.cancel).setFocus()

    def _show_offer(self) -> None:
        if self._adding:  # A late answer of the registry must not replace the filled-in form.
            return
        offer = self._list.view.current()
        clear(self._right)
        taken, local = list(self._session.servers), not self._session.host
        self._form = OfferForm(offer, taken, local=local) if offer else None
        add(self._right, self._form)
        if self._form:
            self._form.entered.connect(self._add.click)
        self.error.set(None)
        for action in (self._edit, self._add):
            action.setEnabled(bool(offer and offer.draft))

    def _focus_form(self) -> None:
        if self._form:
            self._form.focus_first_blank()

    async def _open_in_editor(self) -> None:
        self._for_editor = await self._form.draft(self._session.api) if self._form else None
        self.accept()

    async def _begin(self) -> None:
        if self._form and not self._adding:
            self._focus_form()  # For when a value is missing.
            adding = await self._form.adding(self._session.api)
            if not self._adding:  # Add may have been pressed twice.
                self._adding = adding
                await self._go_on()

    async def _go_on(self) -> None:
        if (adding := self._adding) is None:
            return
        self._show_page(self._progress)
        try:
            added = await adding.run(self._session.api, self._progress)
        except PanelError:
            self._show_failure(adding)
            raise
        self.added = adding.name
        self._progress.present(added)
        self.error.set(None)
        self._show_page(self._progress, self._done)
        self.cancel.hide()

    def _show_failure(self, adding: Adding) -> None:
        if not adding.is_saved:
            self._return_to_form()
            return
        self._progress.failed(adding.name)
        keep = [self._keep] if adding.is_switched_on else []
        self._show_page(self._progress, self._back, *keep, self._again)

    async def _go_back(self) -> None:
        self._show_page(self._progress)
        try:
            await self._take_back()
        except PanelError:
            self._show_page(self._progress, self._back)
            raise
        self._return_to_form()

    def _return_to_form(self) -> None:
        self._adding = None
        self._show_page(self._choosing, self._edit, self._add)

    def _keep_it(self) -> None:
        self.added = self._adding.name if self._adding else ""
        self.accept()


def _offer_undo(controller: Controller, adding: Adding) -> None:
    """It was several edits, with a lock, secrets and a login beside them."""
    session, change = controller.session, tr("Add {server}").format(server=adding.name)

    async def edit(preview: bool) -> EditResult:
        if preview:
            note = say("Its lock, its login and the secrets that you gave it are deleted too")
            planned = await session.api.remove(adding.name, True)
            return EditResult(planned.diff, (*planned.notes, note))
        await adding.take_back(session.api)
        controller.secrets_changed.emit()
        return EditResult("")

    controller.undoing.offer(Reversal(change, partial(controller.confirm_undo, change, edit)))
