"""The panel's pending "ask me first" calls, followed whenever its service runs."""

import asyncio
import logging
from datetime import datetime

from hermes_desktop.bridge.events import Events
from hermes_desktop.bridge.watcher import POLL_SECONDS
from hermes_desktop.control.client import Client, connect
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.views import Question, Update

_ANSWERS: dict[str, Json] = {
    "allow-once": {"action": "accept"},
    "allow-always": {"action": "accept", "remember": "always"},
    "deny": {"action": "decline"},
}
logger = logging.getLogger(__name__)


class Approvals:
    def __init__(self, home: Home, events: Events) -> None:
        self._home = home
        self._events = events
        self._client: Client | None = None
        self._attaching = asyncio.Lock()
        self._open: dict[str, Question] = {}
        self._answering: set[str] = set()

    async def run(self) -> None:
        while True:
            if client := await self._attach():
                async with client:
                    await client.wait_closed()
                self._client = None
                self._update(Update(questions=()))
            await asyncio.sleep(POLL_SECONDS)

    async def listed(self) -> Json:
        await self._attach()
        return {"count": len(self._open), "approvals": list(map(_shown, self._open.values()))}

    async def respond(self, approval: str, decision: str) -> Json:
        if decision not in _ANSWERS:
            advice = "Use allow-once, allow-always or deny."
            raise PanelError(say("Invalid decision: {decision}", advice, decision=decision))
        client = await self._attach()
        if client is None or approval not in self._open or approval in self._answering:
            advice = "It may have been answered or have expired. See permissions_list_open."
            raise PanelError(say("Approval not found: {id}", advice, id=approval))
        # Only the reply tells whose answer closed it, so the event waits for that.
        self._answering.add(approval)
        taken = None
        try:
            await client.api.answer(approval, _ANSWERS[decision])
            taken = decision
            self._open.pop(approval, None)
        finally:
            self._answering.discard(approval)
            if approval not in self._open:
                self._resolved(approval, taken)
        return {"resolved": True, "approval_id": approval, "decision": decision}

    async def _attach(self) -> Client | None:
        """Never starts the service."""
        async with self._attaching:
            if self._client is None:
                client = None
                try:
                    client = await connect(self._home, start=False, on_update=self._update)
                    await client.api.watch_approvals()
                    self._client = client
                    logger.debug("Following the service's approvals")
                except (PanelError, OSError):
                    pass  # No service runs, or it is just ending.
                finally:
                    if client and self._client is None:
                        await client.close()
            return self._client

    def _update(self, update: Update) -> None:
        if update.questions is None:
            return
        before, self._open = self._open, {each.id: each for each in update.questions}
        for approval in before:
            if approval not in self._open and approval not in self._answering:
                self._resolved(approval, None)
        for question in update.questions:
            if question.id not in before:
                self._events.add(
                    "approval_requested", {"approval_id": question.id, **_shown(question)}
                )

    def _resolved(self, approval: str, decision: str | None) -> None:
        self._events.add("approval_resolved", {"approval_id": approval, "decision": decision})


def _shown(question: Question) -> Json:
    return {
        "id": question.id,
        "server": question.server,
        "tool": question.text,
        "arguments": question.payload,
        "asked_by": question.asked_by,
        "created_at": datetime.fromtimestamp(question.asked_at).isoformat(),
        "expires_at": datetime.fromtimestamp(question.expires_at).isoformat(),
    }
