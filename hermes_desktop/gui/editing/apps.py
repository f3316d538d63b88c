"""Putting the panel's servers, or the bridge, into another app's config."""

import asyncio
import os
from functools import partial

from hermes_desktop.clients import install
from hermes_desktop.clients.known import CLIENTS, ClientApp
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.dialogs.change import confirm_change
from hermes_desktop.gui.flows import Flows
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import add, captioned, fill_height, paragraph
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command

_ONE = "server:"


class AppsDialog(Dialog):
    def __init__(self, flows: Flows, server: str) -> None:
        super().__init__(flows.window, tr("Use in another app"), width=600, height=590)
        self._home = flows.home
        self._installed: dict[str, bool] = {}
        options = {"all": tr("All servers"), "bridge": tr("Hermes' conversations (the bridge)")}
        options |= {_ONE + each.name: each.name for each in flows.session.ordered_servers()}
        self._what = Choice(tr("What to offer"), options, lambda: self.attempt(self._look))
        self._what.set(_ONE + server)
        self._view = RowList(tr("Apps"), lambda app: app.id, self._row)
        self._view.set_items(CLIENTS)
        self._view.actioned.connect(lambda app: self.attempt(partial(self._change, app)))
        meaning = tr("The app connects through Hermes Desktop. No secret is copied to it.")
        add(self.body, paragraph(meaning), captioned(self._what), fill_height(self._view, 160))
        self.cancel.setText(tr("Close"))
        self._view.setFocus()
        self.attempt(self._look)

    def _entry(self) -> tuple[str, list[str]]:
        """Its name in the app, and our arguments."""
        what = self._what.value()
        name = what.removeprefix(_ONE)
        whole = {
            "all": ("hermes-desktop", ["connect", "--all"]),
            "bridge": ("hermes", ["mcp", "serve"]),
        }
        return whole.get(what, (name, ["connect", name]))

    def _row(self, app: ClientApp) -> Row:
        if app.id not in self._installed:
            return Row(app.title, (Run(tr("Looking…"), Tone.MUTED),))
        if self._installed[app.id]:
            return Row(app.title, (Run(f"● {tr('Added')}", Tone.GOOD),), action=tr("Remove"))
        return Row(app.title, (Run(f"○ {tr('Not added')}", Tone.MUTED),), action=tr("Add"))

    async def _look(self) -> None:
        name, self._installed = self._entry()[0], {}
        found = await asyncio.to_thread(
            lambda: {app.id: install.is_installed(app.id, name, os.environ) for app in CLIENTS}
        )
        if name == self._entry()[0]:
            self._installed = found
            self._view.viewport().update()

    async def _change(self, app: ClientApp) -> None:
        name, verb = self._entry()
        if self._installed[app.id]:
            title, action = tr("Remove {name} from {app}?"), tr("Remove")
            plan = await asyncio.to_thread(install.plan_uninstall, app.id, name, os.environ)
        else:
            title, action = tr("Add {name} to {app}?"), tr("Add")
            command = [*own_command(), *verb, *self._home.arguments]
            plan = await asyncio.to_thread(install.plan_install, app.id, name, command, os.environ)

        async def edit(preview: bool) -> EditResult:
            if not preview:
                await asyncio.to_thread(install.apply, plan, self._home)
            return EditResult(plan.diff, plan.notes)

        meaning = tr("Only this entry changes in {path}.").format(path=plan.path)
        await confirm_change(self, title.format(name=name, app=app.title), meaning, action, edit)
        await self._look()
