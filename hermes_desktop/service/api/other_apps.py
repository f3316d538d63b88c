"""The control API: other apps, snippets and catalogues.

The work is imported on first use: its parsers would slow every start of the service.
"""

import asyncio
import os
from dataclasses import replace
from functools import partial

from hermes_desktop.config.read.reader import parse_entry
from hermes_desktop.guard.invocation import refusal
from hermes_desktop.model.apps import (
    AppChange,
    AppEntry,
    AppView,
    ImportResult,
    ImportSource,
    Offer,
    OfferPage,
)
from hermes_desktop.model.changes import PANEL, Aspect
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.sandbox.places import in_home, user_home
from hermes_desktop.service.api.base import ApiArea


def _in_full(path: str) -> str:
    return os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(path)))


def _judged(offer: Offer) -> Offer:
    entry = offer.draft and parse_entry(offer.draft.name, offer.draft.settings)
    return replace(offer, lockable=bool(entry and not refusal(entry.launch)))


class OtherApps(ApiArea):
    async def find_imports(self, folder: str) -> list[ImportSource]:
        from hermes_desktop.engine.editing.importing import discover

        return list(
            map(self._masked, await self._variables.lend(partial(discover, _in_full(folder))))
        )

    async def read_import(self, path: str) -> ImportSource:
        from hermes_desktop.engine.editing.importing import read_file

        return self._masked(await self._variables.lend(partial(read_file, _in_full(path))))

    async def read_pasted(self, text: str) -> ImportSource:
        from hermes_desktop.engine.editing.importing import read_pasted

        source = await self._variables.lend(partial(read_pasted, text))
        return self._masked(source) if len(source.drafts) > 1 else source

    async def clashes(self, names: list[str]) -> list[bool]:
        from hermes_desktop.engine.editing.importing import clashes

        return clashes(names, self._engine.config.current())

    async def import_servers(
        self, drafts: list[Draft], keyring: bool, preview: bool = False
    ) -> ImportResult:
        from hermes_desktop.engine.editing.importing import Importer

        engine = self._engine
        importer = Importer(engine.home, engine.config.current(), engine.drafts)
        return await importer.save(list(map(self._originals.restore, drafts)), keyring, preview)

    async def apps(self, entry: AppEntry) -> list[AppView]:
        from hermes_desktop.engine.editing import installing

        return await self._variables.lend(partial(installing.apps, self._engine.home, entry))

    async def change_app(
        self, app: str, entry: AppEntry, remove: bool, shown: str | None = None
    ) -> AppChange:
        from hermes_desktop.engine.editing import installing

        home = self._engine.home
        plan = await self._variables.lend(partial(installing.plan, home, app, entry, remove))
        if entry.server and not remove:
            self._engine.fleet.server(entry.server)  # Refuses an unknown name.
        if shown is not None:
            await asyncio.to_thread(installing.apply, home, plan, shown)
            self._app_changes[shown] = partial(installing.undo, home, plan)
            self._apps_changed()
        return plan.change

    async def undo_app_change(self, shown: str, preview: bool = False) -> EditResult:
        if (undo := self._app_changes.get(shown)) is None:
            advice = "The link to the service was lost since. Add or remove the entry yourself."
            raise PanelError(say("That change can no longer be undone", advice, code=Code.UNDO))
        result = await asyncio.to_thread(undo, preview)
        if not preview:
            self._apps_changed()
        return result

    def _apps_changed(self) -> None:
        self._engine.roster.app_edits += 1
        self._engine.changes.mark(PANEL, Aspect.AGENTS)

    async def full_folder(self, path: str) -> str:
        user = user_home(self._engine.variables.environ)
        if not (os.path.isabs(path) or path == "~" or path.startswith(("~/", f"~{os.sep}"))):
            advice = "Give the folder's whole path, or start it with ~/."
            raise PanelError(say("{folder} is not a full path", advice, folder=path))
        if not await asyncio.to_thread(os.path.isdir, folder := in_home(path, user)):
            advice = "Create it first, or pick another."
            raise PanelError(say("There is no folder {folder}", advice, folder=folder))
        return str(folder)

    async def catalogue(self, query: str = "") -> list[Offer]:
        from hermes_desktop.clients.catalogue import bundled

        obstacle = await self._engine.confinement.obstacle(self._engine.variables.environ)
        return await asyncio.to_thread(lambda: list(map(_judged, bundled(query, obstacle))))

    async def search_registry(self, query: str, cursor: str = "") -> OfferPage:
        from hermes_desktop.clients.catalogue import REGISTRY_VARIABLE, search_registry

        environ = await self._variables.including([REGISTRY_VARIABLE])
        page = await asyncio.to_thread(search_registry, query, environ, cursor)
        return replace(page, offers=tuple(map(_judged, page.offers)))

    def _masked(self, source: ImportSource) -> ImportSource:
        return replace(source, drafts=tuple(map(self._originals.keep, source.drafts)))
