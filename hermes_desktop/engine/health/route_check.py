"""Before routing: would Hermes get through the service what it gets by itself?"""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hermes_desktop.engine.health.hermes_fault import hermes_fault
from hermes_desktop.engine.health.trial_launch import TrialLaunchers
from hermes_desktop.engine.launch.launcher import Launcher
from hermes_desktop.engine.servers.callers import Caller
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.catalog import Catalog
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.settings import Config, ServerEntry, Transport
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import State

AT_ONCE = 4
_NAMED = 8
_STOP_SECONDS = 20


class _Trial(NamedTuple):
    state: State
    problem: Message | None
    listed: dict[str, Json]
    offered: frozenset[str] = frozenset()
    """Those that `access` lets through."""
    fault: Message | None = None
    """Why this would not work for Hermes, though it did for us."""


class RouteCheck:
    def __init__(
        self,
        new_stranger: Callable[[ServerEntry, Launcher], Server],
        launchers: TrialLaunchers,
        config: Callable[[], Config],
        closing: Tasks,
    ) -> None:
        self._new_stranger = new_stranger
        self._launchers = launchers
        self._config = config
        self._closing = closing
        self._catalog = Catalog(Caller("check"), config)
        self._one_check = asyncio.Lock()

    async def notes(self, servers: Sequence[Server], folder: str) -> list[Message]:
        """Each failure and difference. `folder` is where Hermes is taken to run."""
        folder = folder if os.path.isdir(folder) else str(Path.home())
        chosen, turns = [each for each in servers if each.entry.enabled], asyncio.Semaphore(AT_ONCE)

        async def checked(server: Server) -> list[Message]:
            async with turns:
                return await self._check(server, folder)

        async with self._one_check:
            found = await asyncio.gather(*map(checked, chosen))
        notes = [note for each in found for note in each]
        return sorted(notes, key=lambda note: note.code is not Code.TRIAL)  # Losses first.

    async def _check(self, server: Server, folder: str) -> list[Message]:
        entry, name = server.entry, server.name
        local = entry.launch.transport is Transport.STDIO
        if local and (server.agents or server.running_calls.count):
            advice = "A second copy could disturb it."
            return [say("{name} is in use here, so it was not checked", advice, name=name)]
        async with self._alone(server) if local else contextlib.nullcontext():
            routed = direct = await self._try(entry, self._launchers.as_routed(folder))
            if routed.state is State.NEEDS_LOGIN:
                advice = "A login that Hermes has is taken over. If it has none, sign in here."
                return [say("{name} needs a login, so it was not checked", advice, name=name)]
            # A remote server gets the same request either way.
            if local and routed.state is not State.BLOCKED and not routed.fault:
                direct = await self._try(entry, self._launchers.as_hermes(folder))
        if routed.problem:
            works_direct = not (direct.problem or direct.fault)
            return [_failure(name, routed.problem, works_direct=works_direct)]
        if fault := routed.fault or direct.problem:
            title = "{name} works when routed, but not in the way that Hermes starts it now"
            return [say(title, detail=fault.text, name=name)]
        return _differences(entry, routed, direct, folder)

    @contextlib.asynccontextmanager
    async def _alone(self, server: Server) -> AsyncIterator[None]:
        """Without the panel's own copy, which may hold a lock or a port."""
        own = server.main
        try:
            own.stands_aside = True
            own.stop()
            stopping = self._closing.spawn(own.supervisor.close(), "stop for a check")
            await asyncio.wait([stopping], timeout=_STOP_SECONDS)
            yield
        finally:
            own.stands_aside = False
            server.settle()

    async def _try(self, entry: ServerEntry, launcher: Launcher) -> _Trial:
        server = self._new_stranger(entry, launcher)
        try:
            if barrier := server.barrier:
                return _Trial(barrier[0], server.problem, {})
            with server.main.in_use():
                await server.main.supervisor.settled()
                if server.state is not State.CONNECTED or not (inventory := server.inventory()):
                    return _Trial(server.state, server.problem, {})
                offered = frozenset(tool["name"] for tool in self._catalog.tools(server))
                fault = hermes_fault(server, self._config())
                return _Trial(server.state, None, inventory.tools, offered, fault)
        finally:
            await asyncio.shield(self._closing.spawn(server.close(), "close trial"))


def _failure(name: str, problem: Message, *, works_direct: bool) -> Message:
    if works_direct:
        return say(
            "{name} works as Hermes starts it, but would fail when routed",
            "Leave it direct, or mend this first.",
            code=Code.TRIAL,
            detail=problem.text,
            name=name,
        )
    title = "{name} did not start, so its tools could not be compared"
    return say(title, code=Code.TRIAL, detail=problem.text, name=name)


def _differences(entry: ServerEntry, routed: _Trial, direct: _Trial, folder: str) -> list[Message]:
    before = {name for name in direct.listed if entry.allows(name)}
    after = routed.offered & routed.listed.keys()
    name, notes = entry.name, []
    if barred := (before - after) & routed.listed.keys():
        title = "Once routed, the policy or a hold keeps these tools of {name} from Hermes: {tools}"
        notes.append(say(title, code=Code.TRIAL, name=name, tools=_some(barred)))
    advice = "Compared with a start in {folder}. Check its paths and variables."
    if lost := before - routed.listed.keys():
        title = "Once routed, {name} would lose these tools: {tools}"
        notes.append(
            say(title, advice, code=Code.TRIAL, tools=_some(lost), name=name, folder=folder)
        )
    if gained := after - before:
        title = "Once routed, {name} would gain these tools: {tools}"
        notes.append(
            say(title, advice, code=Code.TRIAL, tools=_some(gained), name=name, folder=folder)
        )
    if changed := [each for each in before & after if routed.listed[each] != direct.listed[each]]:
        title = "Once routed, {name} would describe these tools differently: {tools}"
        notes.append(
            say(title, advice, code=Code.TRIAL, tools=_some(changed), name=name, folder=folder)
        )
    return notes


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = f" (+{len(ordered) - _NAMED})" if len(ordered) > _NAMED else ""
    return ", ".join(ordered[:_NAMED]) + more
