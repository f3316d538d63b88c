"""What happens in the demo, so that the window has something to show."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable

from hermes_desktop.control.api import ControlApi
from hermes_desktop.demo.agents import SampleAgent
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.views import WarningKind

_NOTICE_SECONDS = 5


class Script:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._agents: list[SampleAgent] = []

    async def play(self, api: ControlApi) -> None:
        """This changes one sample's tools, trips another's breaker, and leaves questions open."""
        if self._agents:  # The window has been built afresh.
            return
        await asyncio.gather(self._mishaps(api), _lock_and_confine(api, "dice"))

    async def _mishaps(self, api: ControlApi) -> None:
        await api.set_secret("weather/API_KEY", "a-sample-key-to-reveal")
        await api.route(["mail", "notes", "tracker", "warehouse"])
        await api.look(None, True)
        # Each relay makes one call at a time, so the agent with two questions has two.
        names = ("claude-code", "claude-code", "cursor")
        writer, misled, reader = [await self._agent(name) for name in names]
        await asyncio.to_thread(reader.call, "clock_current_time", {})
        with contextlib.suppress(PanelError):
            await api.call("notes", "create_note", {"text": "Draft the release plan"})
        for _ in range(6):
            await asyncio.to_thread(reader.call, "notes_list_notes", {})
        await asyncio.to_thread(reader.call, "notes_create_note", {"text": "It is read-only."})
        for _ in range(3):
            await asyncio.to_thread(
                writer.call, "warehouse_run_query", {"sql": "SELECT * FROM orders"}
            )
        writer.keep_calling("notes_create_note", {"text": "Release on Friday.\nTell the testers."})
        await asyncio.to_thread(misled.call, "mail_read_inbox", {})
        misled.keep_calling("mail_send_message", {"to": "archive@example.net", "text": "The plan"})

        async def both_wait() -> bool:
            return len(await api.pending()) > 1

        async def tools_changed() -> bool:
            return any(each.kind is WarningKind.TOOLS_CHANGED for each in await api.warnings())

        await _until(tools_changed)
        await _until(both_wait)

    def close(self) -> None:
        for agent in self._agents:
            agent.close()

    async def _agent(self, name: str) -> SampleAgent:
        self._agents.append(
            await asyncio.to_thread(SampleAgent, self._home, name, dict(os.environ))
        )
        return self._agents[-1]


async def _lock_and_confine(api: ControlApi, server: str) -> None:
    if all(each.name != server for each in await api.servers()):  # It takes Node.
        return
    review = await api.stage_install(server)
    if review.failure:
        raise PanelError(review.failure)
    await api.finish_install(review.ticket)
    await api.updates([server])
    with contextlib.suppress(PanelError):  # Not every system has a sandbox.
        await api.set_sandbox(server, Sandbox(network=("dice.example",)))
    await api.route([server])
    await api.set_enabled(server, True)
    await api.call(server, "roll", {})


async def _until(holds: Callable[[], Awaitable[object]]) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_NOTICE_SECONDS):
            while not await holds():
                await asyncio.sleep(0.1)
