"""What we remember of a server between runs, so that a cold start can list its tools."""

import contextlib
import hashlib
import logging
import re
from dataclasses import dataclass, field

import msgspec

from hermes_desktop.engine.tools.scanning import Findings
from hermes_desktop.model.home import Home
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.settings import Launch
from hermes_desktop.model.views import WarningView
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Memory:
    launch: str = ""
    """The `fingerprint` of the launch that offered `catalogue`."""
    scanned_by: str = ""
    catalogue: Listing | None = None
    findings: Findings = field(default_factory=dict)
    changes: tuple[WarningView, ...] = ()
    """Changes to the tool list that the user has not yet reviewed."""


class MemoryFile:
    def __init__(self, home: Home, server: str) -> None:
        self._store = JsonStore(home.data / "servers" / f"{file_stem(server)}.json", _FORMAT)

    def load(self) -> Memory:
        with contextlib.suppress(msgspec.ValidationError, OSError):
            return msgspec.convert(self._store.load(), Memory)
        return Memory()

    def save(self, memory: Memory) -> None:
        try:
            self._store.save(msgspec.to_builtins(memory))
        except OSError as error:
            logger.warning("%s could not be saved: %s", self._store.path, error)


def fingerprint(launch: Launch) -> str:
    return hashlib.sha256(msgspec.json.encode(launch, order="sorted")).hexdigest()[:16]


def file_stem(server: str) -> str:
    """Readable, and distinct even where the file system ignores case."""
    digest = hashlib.sha256(server.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', server)[:40]}-{digest}"
