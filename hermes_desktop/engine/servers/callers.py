"""Who is calling: an attached agent, or the panel itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from hermes_desktop.connection.contracts import ELICITATION, ROOTS, Ask
from hermes_desktop.model.agents import PANEL_CALLER
from hermes_desktop.model.messages import Json

LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")


@dataclass(eq=False)
class Agent:
    server: str | None
    """None for an agent that is offered every server."""
    environ: dict[str, str] = field(repr=False)
    cwd: str
    notify: Callable[[str, Json], None]
    """Passes on a server's notification that belongs to no call."""
    surroundings: dict[str, str] = field(default_factory=dict, repr=False)
    """Its PATH and network settings."""
    name: str = "agent"
    """An `agent_key`. Each relay is one of these objects; all with one name are one agent."""
    since: float = field(default_factory=time.time)
    roots: tuple[Json, ...] = ()
    declared: Json = field(default_factory=dict)
    """Its `extensions` and `experimental`, which a handshake-era server must hear at its start."""
    subscriptions: set[tuple[str, str]] = field(default_factory=set)
    """Each is a server's name and a URI."""
    between_calls: "Caller | None" = None
    """How to ask it something while it has no call open, if its protocol allows that."""


@dataclass(eq=False)
class Caller:
    name: str
    agent: Agent | None = None
    capabilities: Json = field(default_factory=dict)
    ask: Ask | None = None
    on_progress: Callable[[Json], None] | None = None
    on_log: Callable[[Json], None] | None = None
    log_level: str = ""
    meta: Json = field(default_factory=dict)
    has_toolsets: bool = False
    """`tools.enabled` and `tools.disabled` apply to it, as to a program on the Python API."""
    stateless: bool = False
    on_task: Callable[[Json], None] | None = None
    """Hears each state of a task that the server makes. Without it, the call waits for the end."""
    task: Json = field(default_factory=dict)
    """What it asks of such a task, such as `ttl`."""
    round_meta: Json = field(default_factory=dict)
    """The `_meta` that came with a stateless server's latest questions."""
    stands_for: str = ""
    """An agent's name, to see what that agent would get."""

    @property
    def agent_name(self) -> str:
        """Empty for the panel and the Python API, which no agent's rules bind."""
        return self.agent.name if self.agent else self.stands_for

    @property
    def grantee(self) -> str:
        return self.agent_name or PANEL_CALLER

    @property
    def is_a_model(self) -> bool:
        """On the Python API we are the host: all that is listed goes before a model."""
        return self.has_toolsets

    def takes(self, method: str, params: Json) -> bool:
        """Whether it declared that it can answer this request of a server."""
        declared = self.capabilities.get(method.partition("/")[0])
        if self.ask is None or not isinstance(declared, dict):
            return False
        if method == ELICITATION:
            mode = params.get("mode", "form")
            return mode in declared or (mode == "form" and "url" not in declared)
        return method == ROOTS or not params.get("tools") or "tools" in declared


def is_at_least(level: object, threshold: str) -> bool:
    return level in LOG_LEVELS[LOG_LEVELS.index(threshold) :] if threshold in LOG_LEVELS else False
