"""From a server's listing to its inventory: redacting, pinning, scanning and remembering."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

import msgspec

from hermes_desktop.engine.servers.incidents import KEPT_WARNINGS, warning_id
from hermes_desktop.engine.servers.inventory import Findings, Inventory, Origin
from hermes_desktop.engine.servers.unscanned import Unscanned
from hermes_desktop.engine.tools.scanning import scan, scanner_version
from hermes_desktop.engine.tools.stored_listing import ListingFile, StoredListing, fingerprint
from hermes_desktop.guard.difference import compare
from hermes_desktop.guard.pins import Pins
from hermes_desktop.model.findings import ChangeKind, Severity, ToolChange
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import Launch
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import WarningKind, WarningView
from hermes_desktop.vault.redaction import Redactor

_NAMED_TOOLS = 20


class Glance:
    """Scans what it is shown, and pins and stores nothing. A test connection uses this."""

    def __init__(self, server: str, pins: Pins, redact: Redactor) -> None:
        self._server = server
        self._pins = pins
        self._redact = redact

    def relaunch(self, launch: Launch) -> None:
        pass

    def expected(self, origin: Origin) -> Inventory | None:
        return None

    async def inspect(
        self, listing: Listing, previous: Inventory | None, origin: Origin
    ) -> Inventory:
        return await asyncio.to_thread(lambda: self._scanned(self._redacted(listing), previous))

    def reviewed(self, listing: Listing, findings: Findings) -> Inventory:
        pins, server = self._pins, self._server
        unaccepted = {key: pins.unaccepted(server, key, found) for key, found in findings.items()}
        still_open = {subject: found for subject, found in unaccepted.items() if found}
        return Inventory(listing, findings, still_open, pins.changes(server, listing.tools))

    def _scanned(self, listing: Listing, previous: Inventory | None) -> Inventory:
        return self.reviewed(listing, scan(listing, previous, self._redact))

    def _redacted(self, listing: Listing) -> Listing:
        """A server may quote its own credentials, and this text is stored and shown."""
        tools = tuple(
            self._redact.deep(tool, known_only=True) | {"name": tool["name"]}
            for tool in listing.tools
        )
        return replace(listing, tools=tools, instructions=self._redact.known(listing.instructions))


class Inspector(Glance):
    def __init__(
        self, server: str, pins: Pins, redact: Redactor, file: ListingFile, saving: Tasks
    ) -> None:
        super().__init__(server, pins, redact)
        self._file = file
        self._saving = saving
        self._stored = file.load()
        self._writing = asyncio.Lock()
        self._inspecting = asyncio.Lock()
        self._launch = ""
        self._last: Inventory | None = None
        self._origin: Origin | None = None
        """Of `_last`. It is not stored, since the values may be secret."""
        self._varies = False

    @property
    def change_warnings(self) -> tuple[WarningView, ...]:
        """About changes to the tools that the user has not reviewed yet."""
        return self._stored.changes

    @property
    def too_new(self) -> Message | None:
        return self._file.too_new

    def relaunch(self, launch: Launch) -> None:
        """What another command or URL listed is not this one's."""
        self._launch, stored = fingerprint(launch), self._stored
        self._last, self._origin, self._varies = None, None, False
        if stored.catalogue is None or stored.launch != self._launch:
            return
        self._last = self.reviewed(stored.catalogue, stored.findings)
        if stored.scanned_by != scanner_version():
            rescan = self._saving.spawn(self._rescan(stored.catalogue), f"scan {self._server}")
            self._last = Unscanned(**vars(self._last), rescan=rescan)

    def reviewed(self, listing: Listing, findings: Findings) -> Inventory:
        inventory, last = super().reviewed(listing, findings), self._last
        if isinstance(last, Unscanned) and findings is last.findings:
            return Unscanned(**vars(inventory), rescan=last.rescan)
        return inventory

    async def _rescan(self, listing: Listing) -> None:
        async with self._inspecting:
            findings = await asyncio.to_thread(scan, listing, None, self._redact)
        if isinstance(self._last, Unscanned) and self._last.listing is listing:
            self._last = self.reviewed(listing, findings)
            scanned_by, findings = scanner_version(), self._storable(findings)
            self._remember(replace(self._stored, scanned_by=scanned_by, findings=findings))

    def expected(self, origin: Origin) -> Inventory | None:
        return self._last if self._origin in (None, origin) else None

    def review_again(self) -> None:
        """After the user has approved or accepted something."""
        if self._last:
            self._last = self.reviewed(self._last.listing, self._last.findings)

    async def inspect(
        self, listing: Listing, previous: Inventory | None, origin: Origin
    ) -> Inventory:
        async with self._inspecting:
            inventory, changes = await asyncio.to_thread(self._compared, listing, previous)
        if self._last and self.expected(origin) is None:
            self._varies = self._varies or self._last.tools != inventory.tools
        self._last, self._origin = inventory, origin
        # After a restart nobody knows whose list it was, so it must be everybody's.
        launch = "" if self._varies else self._launch
        # Resources come and go and may carry anything, so they are not written down.
        lasting = replace(inventory.listing, resources=(), resource_templates=(), prompts=())
        findings, warnings = self._storable(inventory.findings), self._with_warning(changes)
        self._remember(StoredListing(launch, scanner_version(), lasting, findings, warnings))
        return inventory

    def drop_change_warnings(self, reviewed: Callable[[WarningView], bool]) -> None:
        kept = tuple(warning for warning in self.change_warnings if not reviewed(warning))
        self._remember(replace(self._stored, changes=kept))

    def _compared(
        self, listing: Listing, previous: Inventory | None
    ) -> tuple[Inventory, tuple[ToolChange, ...]]:
        listing = self._redacted(listing)
        tools = listing.tools
        before = previous.listing.tools if previous else self._pins.pinned(self._server)
        self._pins.observe(self._server, tools)
        changes = () if before is None or tuple(before) == tools else compare(before, tools)
        if isinstance(previous, Unscanned):  # Its findings must not be carried over.
            previous = None if isinstance(last := self._last, Unscanned) else last
        return self._scanned(listing, previous), changes

    def _storable(self, findings: Findings) -> Findings:
        """Less those of a prompt or resource with a secret in its name. Each listing finds them."""
        return {
            subject: found
            for subject, found in findings.items()
            if subject.startswith("tool:") or self._redact.known(subject) == subject
        }

    def _with_warning(self, changes: tuple[ToolChange, ...]) -> tuple[WarningView, ...]:
        if not changes:
            return self.change_warnings
        warning = WarningView(
            warning_id(self._server, msgspec.json.encode(changes)),
            WarningKind.TOOLS_CHANGED,
            _describe(self._server, changes),
            self._server,
            changes[0].tool if len(changes) == 1 else None,
            Severity.MEDIUM,
            time.time(),
            changes=changes,
            acceptable=True,
        )
        others = [each for each in self.change_warnings if each.id != warning.id]
        return (*others[1 - KEPT_WARNINGS :], warning)

    def _remember(self, stored: StoredListing) -> None:
        if stored != self._stored:
            self._stored = stored
            self._saving.spawn(self._save(stored), f"remember {self._server}")

    async def _save(self, stored: StoredListing) -> None:
        async with self._writing:
            if stored is self._stored:  # Else a later save is waiting.
                await asyncio.to_thread(self._file.save, stored)


def _describe(server: str, changes: tuple[ToolChange, ...]) -> Message:
    def named(kind: ChangeKind) -> str:
        names = [change.tool for change in changes if change.kind is kind]
        more = f" (+{len(names) - _NAMED_TOOLS})" if len(names) > _NAMED_TOOLS else ""
        return f"{kind}: {', '.join(names[:_NAMED_TOOLS])}{more}" if names else ""

    detail = "; ".join(filter(None, map(named, ChangeKind)))
    return say(
        "The tools of {server} changed", "Did you expect this?", detail=detail, server=server
    )
