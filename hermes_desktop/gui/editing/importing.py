"""Copying servers from other apps, from a file, or from a snippet that holds several."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from hermes_desktop.clients import importing
from hermes_desktop.clients.known import CLIENTS
from hermes_desktop.config.edit.edits import import_list_form
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.editing.entry import masked_target, secret_paths
from hermes_desktop.gui.editing.form import unfilled
from hermes_desktop.gui.files import ask_for_file
from hermes_desktop.gui.flows import Flows
from hermes_desktop.gui.text import render, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import add, button, check_box, fill_height, row, side_by_side
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import Message, PanelError, say


@dataclass(eq=False)
class Candidate:
    """A server to import, or without a draft, what was said about a file."""

    origin: str
    path: str
    draft: Draft | None
    notes: tuple[Message, ...]
    wanted: bool = False


def _candidate(origin: str, path: str, draft: Draft) -> Candidate:
    return Candidate(origin, path, draft, (*draft.notes, *unfilled(draft)))


def _candidates(source: importing.Source) -> list[Candidate]:
    origin = next((app.title for app in CLIENTS if app.id == source.client), source.path.name)
    found = [_candidate(origin, str(source.path), draft) for draft in source.drafts]
    remarks = (*source.notes, *filter(None, [source.problem]))
    return found + ([Candidate(origin, str(source.path), None, remarks)] if remarks else [])


class ImportDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        flows: Flows,
        pasted: list[Draft] | None,
        edit: Callable[[QWidget, Draft], Awaitable[str]],
    ) -> None:
        super().__init__(parent, tr("Import servers"), width=880, height=540)
        self.saved = ""
        self._flows, self._session, self._edit = flows, flows.session, edit
        self._all: list[Candidate] = []
        self._view = RowList(tr("Servers found"), lambda each: str(id(each)), self._row)
        self._view.placeholder = tr("Looking…")
        self._view.chosen.connect(self._show_details)
        self._view.switched.connect(self._switch)
        self._view.actioned.connect(lambda each: self.attempt(partial(self._edit_one, each)))
        self._details = CodeView(tr("Details"))
        self._details.setPlaceholderText(tr("Notes on the chosen server appear here."))
        self._keyring = check_box(tr("Keep their secrets in the keyring"))
        self._keyring.setChecked(True)
        opener = button(tr("From a file…"), lambda: self.attempt(self._read_file))
        add(self.body, fill_height(side_by_side(self._view, self._details, (450, 390)), 160))
        add(self.body, row(self._keyring, None, opener))
        self.offer(tr("Preview"), self._save)
        self._view.setFocus()
        if pasted is None:
            self.attempt(self._discover)
        else:
            self._add([_candidate(tr("Pasted"), "", draft) for draft in pasted])

    async def _discover(self) -> None:
        sources = await asyncio.to_thread(importing.discover, dict(os.environ), Path.cwd())
        self._view.placeholder = tr("No other app has servers here. You can still pick a file.")
        self._add([each for source in sources for each in _candidates(source)])

    async def _read_file(self) -> None:
        if path := await ask_for_file(self, tr("Import from a file")):
            respell = partial(import_list_form, "")
            source = await asyncio.to_thread(importing.read_file, path, None, respell)
            if source.problem:
                raise PanelError(source.problem)
            self._all = [each for each in self._all if each.path != str(source.path)]
            self._add(_candidates(source))

    def _add(self, found: list[Candidate]) -> None:
        for each in found:
            each.wanted = each.draft is not None and not self._clashes(each)
            self._all.append(each)
        self._view.set_items(list(self._all))
        if found:
            self._view.choose(str(id(found[0])))

    def _clashes(self, one: Candidate) -> bool:
        others = (e.draft.name for e in self._all if e.draft and e.wanted and e is not one)
        return one.draft is not None and one.draft.name in (*self._session.servers, *others)

    def _row(self, each: Candidate) -> Row:
        notes = (Run(tr_n("{n} note", "{n} notes", len(each.notes)), Tone.INFO),) * bool(each.notes)
        if each.draft is None:
            return Row(each.origin, (Run(render(each.notes[0]).title, Tone.WARN),), notes)
        taken = (Run(tr("name taken"), Tone.WARN),) * self._clashes(each)
        subtitle = Run(f"{each.origin} · {masked_target(each.draft)}", Tone.MUTED)
        return Row(each.draft.name, (subtitle,), taken + notes, each.wanted, tr("Edit"))

    def _switch(self, each: Candidate, on: bool) -> None:
        each.wanted = on
        self._view.viewport().update()

    def _show_details(self) -> None:
        each = self._view.current()
        runs = [Run(f"{each.path or each.origin}\n", Tone.MUTED)] if each else []
        if each and each.draft:
            runs.append(Run(f"{masked_target(each.draft)}\n"))
        for title, advice, detail in map(render, each.notes if each else ()):
            runs += [Run(f"\n{title}\n", bold=True), Run(f"{advice} {detail}".strip() + "\n")]
        self._details.set(*runs)

    async def _edit_one(self, each: Candidate) -> None:
        if each.draft and (name := await self._edit(self, each.draft)):
            self.saved = name
            self._all.remove(each)
            self._add([])
            if not self._all:
                self.accept()

    def _ready(self, each: Candidate, draft: Draft) -> Draft:
        if self._clashes(each):
            title = "There is already a server named {name}"
            advice = "Switch it off here, or edit it and pick another name."
            raise PanelError(say(title, advice, name=draft.name))
        to_vault = secret_paths(draft) if self._keyring.isChecked() else ()
        return replace(draft, to_vault=to_vault, notes=each.notes, blanks=())

    async def _save(self) -> bool:
        drafts = [self._ready(each, each.draft) for each in self._all if each.draft and each.wanted]
        if not drafts:
            raise PanelError(say("No server is switched on", "Switch on those to import."))
        done = await self._flows.change(
            tr_n("Import {n} server?", "Import {n} servers?", len(drafts)),
            tr("They start once they are added. The files they come from stay as they are."),
            tr("Import"),
            partial(self._session.api.save, drafts, None),
            self,
        )
        if done:
            self.saved = drafts[0].name
        return done
