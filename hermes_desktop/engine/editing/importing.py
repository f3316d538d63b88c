"""Copying servers from other apps, from a file or from a snippet."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hermes_desktop.clients import importing, paste
from hermes_desktop.clients.known import CLIENTS
from hermes_desktop.config.edit.edits import import_list_form
from hermes_desktop.engine.editing.drafts import Drafts
from hermes_desktop.engine.editing.masking import secret_paths
from hermes_desktop.model.apps import ImportOutcome, ImportResult, ImportSource
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.model.views import EditResult


def discover(folder: str, environ: Mapping[str, str]) -> list[ImportSource]:
    return [_described(each) for each in importing.discover(environ, Path(folder))]


def read_file(path: str, environ: Mapping[str, str]) -> ImportSource:
    source = importing.read_file(Path(path), environ, functools.partial(import_list_form, ""))
    if source.problem:
        raise PanelError(source.problem)
    return _described(source)


def read_pasted(text: str, environ: Mapping[str, str]) -> ImportSource:
    return ImportSource("", "", tuple(map(_for_the_vault, paste.read_pasted(text, environ))))


def clashes(names: Sequence[str], config: Config) -> list[bool]:
    """For each name, whether a server or an earlier name has it."""
    taken = () if config.list_form else config.servers
    return [name in taken or name in names[:place] for place, name in enumerate(names)]


class Importer:
    def __init__(self, home: Home, config: Config, drafts: Drafts) -> None:
        self._home = home
        self._config = config
        self._drafts = drafts

    async def save(self, drafts: Sequence[Draft], keyring: bool, preview: bool) -> ImportResult:
        chosen: list[Draft] = []
        outcomes = []
        for draft in drafts:
            ready = replace(draft, to_vault=secret_paths(draft) if keyring else (), notes=())
            if refusal := await self._refusal(ready, chosen):
                outcomes.append(refusal)
            else:
                chosen.append(ready)
                notes = (*draft.notes, *self._advice(ready))
                outcomes.append(ImportOutcome(draft.name, None, notes))
        edit = await self._drafts.save(chosen, None, preview) if chosen else EditResult("")
        return ImportResult(edit, tuple(outcomes))

    async def _refusal(self, draft: Draft, chosen: list[Draft]) -> ImportOutcome | None:
        """Asked for each draft, so that one bad entry does not keep the others out."""
        name = draft.name
        if clashes([each.name for each in (*chosen, draft)], self._config)[-1]:
            taken = say("{name} was skipped: there is a server of that name", name=name)
            return ImportOutcome(name, taken)
        try:
            await self._drafts.save([draft], None, True)
        except PanelError as error:
            skipped = say("{name} was skipped", code=Code.UNUSABLE, detail=str(error), name=name)
            return ImportOutcome(name, skipped, cause=error.message)
        return None

    def _advice(self, draft: Draft) -> list[Message]:
        dotenv = self._home.dotenv
        notes = [
            say("It needs a value for {name}", "Set that in {file}.", name=name, file=dotenv)
            for name in draft.missing
        ]
        if not draft.to_vault and secret_paths(draft):
            notes.append(say("Its secrets are copied as plain text", code=Code.PLAINTEXT))
        return notes


def _described(source: importing.Source) -> ImportSource:
    title = next((app.title for app in CLIENTS if app.id == source.client), source.path.name)
    notes = (*source.notes, *filter(None, [source.problem]))
    return ImportSource(title, str(source.path), source.drafts, notes)


def _for_the_vault(draft: Draft) -> Draft:
    return replace(draft, to_vault=secret_paths(draft))
