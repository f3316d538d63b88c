"""What the guards report."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    """The place, such as `description` or `inputSchema.properties.note.description`."""
    text: str
    """The whole string at that place, as the server sent it."""
    start: int
    end: int
    reason: str
    """One fixed sentence per rule, so that the window can translate it."""

    @property
    def excerpt(self) -> str:
        return self.text[self.start : self.end]

    @property
    def serious(self) -> bool:
        return self.severity is not Severity.LOW


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


@dataclass(frozen=True)
class DiffPiece:
    kind: ChangeKind | None
    """`ADDED`, `REMOVED`, or None for text that both versions have."""
    text: str


@dataclass(frozen=True)
class ToolChange:
    tool: str
    kind: ChangeKind
    difference: tuple[DiffPiece, ...] = ()
    """Word by word, over the description and the schemas."""
    relabelled: bool = False
    """It says that it only reads, which it did not say before."""


class Verdict(StrEnum):
    CLEAN = "clean"
    MALWARE = "malware"
    NOT_CHECKED = "not_checked"


@dataclass(frozen=True)
class Advisory:
    id: str
    summary: str
    versions: str


@dataclass(frozen=True)
class MalwareReport:
    verdict: Verdict
    package: str = ""
    reason: str = ""
    """Why it was not checked: one of a few fixed sentences."""
    advisories: tuple[Advisory, ...] = ()
