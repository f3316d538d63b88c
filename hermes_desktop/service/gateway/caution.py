"""Keeping `guard` shut across a restart of the service, which forgets what agents have read."""

from collections.abc import Callable

from hermes_desktop.engine.calls.screening import Screening
from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.model.messages import Json
from hermes_desktop.model.relay_words import CAUTION


class Caution:
    """Each relay of an agent keeps one bit: whether that agent has read something suspect."""

    def __init__(
        self,
        agent: Agent,
        screening: Screening,
        notify: Callable[[str, Json], None],
        greeting: Json,
    ) -> None:
        self._agent = agent
        self._screening = screening
        self._notify = notify
        self._brought = bool(greeting.get("cautious"))
        # A relay of version 1 would pass the notice on to its agent.
        self._told = self._brought or "environ" in greeting
        screening.suspected.listeners.append(self._tell)

    def follow(self) -> None:
        """For when the agent's name is known."""
        if self._brought:
            self._brought = False
            self._screening.assume_the_worst(self._agent.name)
        self._tell()

    def close(self) -> None:
        self._screening.suspected.listeners.remove(self._tell)

    def _tell(self) -> None:
        if not self._told and self._screening.suspects(self._agent.name):
            self._told = True
            self._notify(CAUTION, {})
