"""What the areas of the control API share."""

import asyncio
from collections.abc import Callable

from hermes_desktop.engine.editing.codex import check_codex
from hermes_desktop.engine.editing.masking import Originals
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.messages import Json, Message
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import EditResult, Update
from hermes_desktop.service.api.client_variables import ClientVariables
from hermes_desktop.service.api.publisher import Publisher


class ApiArea:
    """One area of the control API, for one client."""

    def __init__(
        self,
        engine: Engine,
        stopping: asyncio.Event,
        variables: ClientVariables,
        push: Callable[[Update], None],
    ) -> None:
        self._engine = engine
        self._stopping = stopping
        self._variables = variables
        self._push = push
        self._publisher: Publisher | None = None
        self._approvals_only = False
        self._on_leaving: list[Callable[[], None]] = []
        self._originals = Originals()
        self._app_changes: dict[str, Callable[[bool], EditResult]] = {}
        """By its diff, what undoes each. An entry may hold a secret, so none is written down."""
        self._route_check: tuple[list[ServerEntry], list[Message]] = [], []
        """The entries of the latest preview of routing, and what their check found."""

    async def _vetted(self, settings: Json, preview: bool) -> list[Message]:
        """Nothing is run for a preview: the user has not agreed to the command yet."""
        engine = self._engine
        return [] if preview else await check_codex(settings, engine.variables.environ, engine.home)

    async def _route_notes(
        self, servers: list[Server], entries: list[ServerEntry], preview: bool, folder: str = ""
    ) -> list[Message]:
        """A preview tries the servers. The edit repeats its notes, if the entries are the same."""
        if preview:
            self._route_check = entries, await self._engine.route_check.notes(servers, folder)
        checked, notes = self._route_check
        return [each.cleaned(self._engine.redact) for each in notes] if checked == entries else []

    async def flush(self) -> None:
        if self._publisher:
            await self._publisher.flushed()

    def leave(self) -> None:
        if self._publisher:
            self._publisher.close()
        for clear_up in self._on_leaving:
            clear_up()
        self._engine.fleet.look_away(self)
        self._engine.questions.remove_answerer(self)
