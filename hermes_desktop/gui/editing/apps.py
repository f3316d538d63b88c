"""Putting the panel's servers, or the bridge, into another app's config."""

from functools import partial

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.dialogs.change import confirm_change
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.undoing import Reversal
from hermes_desktop.gui.widgets.basic import add, captioned, fill_height, paragraph
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.apps import AppEntry, AppView
from hermes_desktop.model.views import EditResult

_ONE = "server:"


class AppsDialog(Dialog):
    def __init__(self, controller: Controller, server: str) -> None:
        super().__init__(controller.window, tr("Connect an app"), width=600, height=590)
        self._controller, self._session = controller, controller.session
        self._listed_for: AppEntry | None = None
        self._order: list[str] = []
        options = {"all": tr("All servers"), "bridge": tr("Hermes' conversations (the bridge)")}
        options |= {_ONE + each.name: each.name for each in controller.session.ordered_servers()}
        self._what = Choice(tr("What to offer"), options, lambda: self.attempt(self._look))
        self._what.set(_ONE + server)
        self._view = RowList(tr("Apps"), lambda app: app.id, self._row)
        self._view.placeholder = tr("Looking…")
        self._view.actioned.connect(lambda app: self.attempt(partial(self._change, app)))
        meaning = tr("The app connects through Hermes Desktop. No secret is copied to it.")
        add(self.body, paragraph(meaning), captioned(self._what), fill_height(self._view, 160))
        self.cancel.setText(tr("Close"))
        self._view.setFocus()
        self.attempt(self._look)

    def _entry(self) -> AppEntry:
        what = self._what.value()
        server = what.removeprefix(_ONE) if what.startswith(_ONE) else None
        return AppEntry(server, bridge=what == "bridge")

    def _row(self, app: AppView) -> Row:
        if self._listed_for is None:
            return Row(app.title, (Run(tr("Looking…"), Tone.MUTED),))
        if app.installed:
            return Row(app.title, (Run(f"● {tr('Added')}", Tone.GOOD),), action=tr("Remove"))
        state = tr("Not added") if app.present else tr("Not added, and the app was not found")
        return Row(app.title, (Run(f"○ {state}", Tone.MUTED),), action=tr("Add"))

    async def _look(self) -> None:
        entry, self._listed_for = self._entry(), None
        self._view.viewport().update()
        found = await self._session.api.apps(entry)
        if entry == self._entry():
            self._listed_for = entry
            # Rows keep their places once shown, so that a second click hits the same app.
            self._order = self._order or [app.id for app in sorted(found, key=_rank)]
            self._view.set_items(sorted(found, key=lambda app: self._order.index(app.id)))
            self._view.viewport().update()

    async def _change(self, app: AppView) -> None:
        await change_app(self, self._controller, app.id, self._entry(), app.installed)
        await self._look()


def _rank(app: AppView) -> tuple[bool, bool, str]:
    return not app.entries, not app.present, app.title.casefold()


async def change_app(
    parent: QWidget, controller: Controller, app: str, entry: AppEntry, remove: bool
) -> None:
    """Add our entry to the app's file, or remove it, after showing the change."""
    change = partial(controller.session.api.change_app, app, entry, remove)
    plan = await change()

    async def edit(preview: bool) -> EditResult:
        if not preview:
            await change(plan.edit.diff)
        return plan.edit

    meaning = tr("Only this entry changes in {path}.")
    if entry.everything:
        title, action = tr("Disconnect {app}?"), tr("Disconnect")
        done = tr("Disconnect {app}")
        meaning = tr("Only the entries of Hermes Desktop leave {path}.")
    elif remove:
        title, action = tr("Remove {name} from {app}?"), tr("Remove")
        done = tr("Remove {name} from {app}")
    else:
        title, action = tr("Add {name} to {app}?"), tr("Add")
        done = tr("Add {name} to {app}")
    title, done = (each.format(name=plan.entry_name, app=plan.app_title) for each in (title, done))
    if await confirm_change(parent, title, meaning.format(path=plan.path), action, edit):
        controller.apps_changed.emit()
        if diff := plan.edit.diff:
            controller.undoing.offer(Reversal(done, partial(_undo, controller, done, diff)))


async def _undo(controller: Controller, change: str, shown: str) -> bool:
    edit = partial(controller.session.api.undo_app_change, shown)
    # Not `confirm_undo`, after which the diff would count as an edit of the config.
    title = tr("Undo the last change?")
    made = await confirm_change(controller.window, title, change, tr("Undo"), edit)
    controller.apps_changed.emit()
    return made is not None
