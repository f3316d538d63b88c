"""The value that the launch steps hand along."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from hermes_desktop.model.findings import MalwareReport
from hermes_desktop.model.settings import Launch, ServerEntry


@dataclass(frozen=True)
class Plan:
    entry: ServerEntry
    launch: Launch
    """At first the entry's, as typed. Steps change it into what will run."""
    forwarded: Mapping[str, str] = field(default_factory=dict, repr=False)
    """An agent's own values for the entry's variables."""
    agent_cwd: str = ""
    """Set for a process that belongs to one agent, or whose `cwd` starts from its folder."""
    surroundings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """An agent's own PATH or network settings."""
    environ: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The panel's variables, within those surroundings."""
    left_out: tuple[str, ...] = ()
    """Unset variables, for which a name in `env` was dropped."""
    malware: MalwareReport | None = None
    cwd: str = ""
    executable: str = ""


Step = Callable[[Plan], Awaitable[Plan]]
"""Raises Halt to stop the launch."""
