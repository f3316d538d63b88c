"""Locked installs: a server's package, kept at the version that the user approved."""

import time
from dataclasses import dataclass
from enum import StrEnum

from hermes_desktop.model.findings import Finding, MalwareReport, ToolChange
from hermes_desktop.model.messages import Message


@dataclass(frozen=True)
class Lock:
    """What starts in place of an entry's `npx` or `uvx`."""

    folder: str = ""
    program: str = ""
    """Within `folder`."""
    version: str = ""
    malware: MalwareReport | None = None
    problem: Message | None = None
    """Set when the record of the lock cannot be read. The server is then blocked."""


@dataclass(frozen=True)
class Release:
    version: str
    published: float | None = None

    @property
    def age_days(self) -> int | None:
        return (
            None if self.published is None else max(0, int(time.time() - self.published) // 86400)
        )


@dataclass(frozen=True)
class LockView:
    version: str = ""
    """Empty unless it is locked."""
    previous: str = ""
    """What a rollback would go to."""
    newer: Release | None = None
    refusal: Message | None = None
    """Why it cannot be locked."""
    has_record: bool = False
    """There is something to unlock, even if it is damaged or for another package."""

    @property
    def can_be_made(self) -> bool:
        return not (self.version or self.refusal)


@dataclass(frozen=True)
class UpdateView:
    server: str
    locked: str
    newer: Release | None = None
    problem: Message | None = None
    malware: Message | None = None
    """Found in the locked version since."""


class InstallStage(StrEnum):
    SCRIPTS = "scripts"
    """Some packages want to run code in order to install."""
    SECRETS = "secrets"
    """It did not start without the user's secrets, files and network."""
    READY = "ready"


@dataclass(frozen=True)
class DependencyChange:
    name: str
    before: str
    after: str
    """Either is empty if the package is not there. Several versions have commas between them."""


@dataclass(frozen=True)
class InstallReview:
    """An install that waits beside the running server, and what is known of it so far."""

    ticket: str
    server: str
    stage: InstallStage
    package: str
    version: str
    replaces: str = ""
    malware: MalwareReport | None = None
    scripts: tuple[str, ...] = ()
    """The packages that want to run code."""
    can_skip_scripts: bool = True
    failure: Message | None = None
    """Why it did not start."""
    conditions: Message | None = None
    """How it was tried."""
    package_count: int = 0
    tool_count: int = 0
    changes: tuple[ToolChange, ...] = ()
    findings: tuple[tuple[str, Finding], ...] = ()
    """Those that the user has not accepted, each with its subject."""
    dependencies: tuple[DependencyChange, ...] = ()

    @property
    def is_update(self) -> bool:
        return self.replaces not in ("", self.version)
