"""What is known about one server beyond its connection: its lists, their changes, its faults."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import Callable
from dataclasses import replace

import msgspec

from hermes_desktop import __version__
from hermes_desktop.engine.context import Context
from hermes_desktop.engine.tools.scanning import Findings, Inventory, reviewed, scan
from hermes_desktop.engine.tools.stored_listing import Memory, MemoryFile, fingerprint
from hermes_desktop.guard.difference import compare
from hermes_desktop.model.changes import Aspect
from hermes_desktop.model.findings import ChangeKind, Severity, ToolChange
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json, Message, say
from hermes_desktop.model.settings import Launch
from hermes_desktop.model.views import WarningKind, WarningView

_KEPT_WARNINGS = 20
_NAMED_TOOLS = 20


def warning_id(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class Records:
    def __init__(self, context: Context, name: str) -> None:
        self._context = context
        self._name = name
        self._file = MemoryFile(context.home, name)
        self._memory = self._file.load()
        self._writing = asyncio.Lock()
        self._inspecting = asyncio.Lock()
        self._launch = ""
        self.last_inventory: Inventory | None = None
        self.incidents: dict[str, WarningView] = {}
        """Warnings about things that happened, which last until dismissed."""

    @property
    def tool_changes(self) -> tuple[WarningView, ...]:
        return self._memory.changes

    @property
    def probe(self) -> bool:
        """Skip the probe for a server that is known to use the handshake."""
        return self.last_inventory is None or self.last_inventory.catalogue.protocol >= "2026"

    def relaunch(self, launch: Launch) -> None:
        """Lists that another command or URL offered are not this one's."""
        self._launch = fingerprint(launch)
        self.incidents.clear()
        self.last_inventory = None
        catalogue = self._memory.catalogue
        if catalogue and self._memory.launch == self._launch:
            current = self._memory.scanned_by == __version__
            redact = self._context.redact
            findings = self._memory.findings if current else scan(catalogue, None, redact)
            self.last_inventory = reviewed(self._name, catalogue, findings, self._context.pins)

    async def take_stock(self, catalogue: Listing, previous: Inventory | None) -> Inventory:
        async with self._inspecting:
            inventory, changes = await asyncio.to_thread(self._inspect, catalogue, previous)
        self.last_inventory = inventory
        # Resources come and go and may carry anything, so they are not written down.
        lasting = replace(inventory.catalogue, resources=(), resource_templates=(), prompts=())
        findings, warnings = self._storable(inventory.findings), self._with_warning(changes)
        self._remember(Memory(self._launch, __version__, lasting, findings, warnings))
        return inventory

    def _inspect(
        self, catalogue: Listing, previous: Inventory | None
    ) -> tuple[Inventory, tuple[ToolChange, ...]]:
        catalogue = self._redacted(catalogue)
        tools, pins = catalogue.tools, self._context.pins
        before = previous.catalogue.tools if previous else pins.pinned(self._name)
        with contextlib.suppress(OSError):  # With a full disk, the next listing becomes the pin.
            pins.observe(self._name, tools)
        changes = () if before is None or tuple(before) == tools else compare(before, tools)
        findings = scan(catalogue, previous, self._context.redact)
        return reviewed(self._name, catalogue, findings, pins), changes

    def _redacted(self, catalogue: Listing) -> Listing:
        """A server may quote its own credentials, and this text is stored and shown."""
        instructions = self._context.redact.known(catalogue.instructions)
        return replace(catalogue, tools=self._masked(catalogue.tools), instructions=instructions)

    def _storable(self, findings: Findings) -> Findings:
        """Less those of a prompt or resource with a secret in its name. Each listing finds them."""
        return {
            subject: found
            for subject, found in findings.items()
            if subject.startswith("tool:") or self._context.redact.known(subject) == subject
        }

    def _masked(self, items: tuple[Json, ...]) -> tuple[Json, ...]:
        redact = self._context.redact
        return tuple(redact.deep(item, known_only=True) | {"name": item["name"]} for item in items)

    def _with_warning(self, changes: tuple[ToolChange, ...]) -> tuple[WarningView, ...]:
        if not changes:
            return self.tool_changes
        warning = WarningView(
            warning_id(self._name, msgspec.json.encode(changes)),
            WarningKind.TOOLS_CHANGED,
            _describe(self._name, changes),
            self._name,
            changes[0].tool if len(changes) == 1 else None,
            Severity.MEDIUM,
            time.time(),
            changes=changes,
            acceptable=True,
        )
        others = [each for each in self.tool_changes if each.id != warning.id]
        return (*others[1 - _KEPT_WARNINGS :], warning)

    def drop_changes(self, reviewed: Callable[[WarningView], bool]) -> None:
        kept = tuple(warning for warning in self.tool_changes if not reviewed(warning))
        self._remember(replace(self._memory, changes=kept))

    def _remember(self, memory: Memory) -> None:
        if memory != self._memory:
            self._memory = memory
            self._context.tasks.spawn(self._save(memory), f"remember {self._name}")

    async def _save(self, memory: Memory) -> None:
        async with self._writing:
            if memory is self._memory:  # Else a later save is waiting.
                await asyncio.to_thread(self._file.save, memory)

    def complain(
        self, message: Message, kind: WarningKind = WarningKind.PROTOCOL, tool: str | None = None
    ) -> None:
        key = warning_id(self._name, kind, tool, message.title, message.values.get("tool"))
        if kind is WarningKind.PROTOCOL and key in self.incidents:
            return
        self.incidents.pop(key, None)
        self.incidents[key] = WarningView(
            key,
            kind,
            message.cleaned(self._context.redact),
            self._name,
            tool,
            time=time.time(),
            acceptable=True,
        )
        if len(self.incidents) > _KEPT_WARNINGS:
            del self.incidents[next(iter(self.incidents))]
        self._context.changes.mark(self._name, Aspect.WARNINGS)


def _describe(server: str, changes: tuple[ToolChange, ...]) -> Message:
    def named(kind: ChangeKind) -> str:
        names = [change.tool for change in changes if change.kind is kind]
        more = f" (+{len(names) - _NAMED_TOOLS})" if len(names) > _NAMED_TOOLS else ""
        return f"{kind}: {', '.join(names[:_NAMED_TOOLS])}{more}" if names else ""

    detail = "; ".join(filter(None, map(named, ChangeKind)))
    return say(
        "The tools of {server} changed", "Did you expect this?", detail=detail, server=server
    )
