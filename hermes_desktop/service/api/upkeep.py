"""The control API: saving drafts, and the doctor."""

import asyncio

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.file import ConfigFile
from hermes_desktop.engine.editing.drafts import Drafts
from hermes_desktop.engine.health import doctor
from hermes_desktop.engine.tools import resolution
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, say
from hermes_desktop.model.views import Diagnosis, EditResult, ProbeResult, Resolution
from hermes_desktop.service.api.base import Desk


class UpkeepDesk(Desk):
    @property
    def _drafts(self) -> Drafts:
        return Drafts(self._engine, self._editor)

    async def settings(self, server: str) -> Json:
        return await self._drafts.settings(server)

    async def save(
        self, drafts: list[Draft], replacing: str | None = None, preview: bool = False
    ) -> EditResult:
        return await self._drafts.save(drafts, replacing, preview)

    async def try_draft(self, draft: Draft, replacing: str | None = None) -> ProbeResult:
        return await self._drafts.try_out(draft, replacing)

    async def duplicate(self, server: str, name: str, preview: bool = False) -> EditResult:
        return await self._drafts.duplicate(server, name, preview)

    async def import_list_form(self, preview: bool = False) -> EditResult:
        source = await asyncio.to_thread(self._engine.file.read) or ""
        return await self._editor.apply(
            lambda text: edits.import_list_form(text, source),
            say("Import the mcp.servers list"),
            preview=preview,
            file=ConfigFile(Home(self._context.home.path)),
        )

    async def diagnose(self, server: str | None = None, tool: str | None = None) -> list[Diagnosis]:
        return await doctor.diagnose(self._engine, server, tool)

    async def repair(self, preview: bool = False) -> EditResult:
        label, home = say("Repair routed entries"), self._context.home
        return await self._editor.apply(
            lambda text: doctor.repaired(text, home), label, preview=preview
        )

    async def report(self) -> str:
        return await doctor.report(self._engine)

    async def resolve(self, name: str) -> Resolution:
        return resolution.resolve(self._engine, resolution.registry(self._engine), name)
