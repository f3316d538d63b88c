"""What one connection offers, scanned and compared with what the user has approved."""

from dataclasses import dataclass, field
from functools import cached_property

from hermes_desktop.engine.tools.helpers import helper_tools
from hermes_desktop.guard.pins import Pins
from hermes_desktop.guard.scan import scan_item, scan_tools
from hermes_desktop.model.findings import ChangeKind, Finding, ToolChange
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.messages import Json
from hermes_desktop.rpc import json_lines
from hermes_desktop.vault.redaction import Redactor

INSTRUCTIONS = "instructions"
Findings = dict[str, tuple[Finding, ...]]
"""By subject: `tool:NAME`, `prompt:NAME`, `resource:NAME` or `instructions`."""


@dataclass(frozen=True)
class Inventory:
    catalogue: Listing
    findings: Findings = field(default_factory=dict)
    """All that the scan found."""
    open_findings: Findings = field(default_factory=dict)
    """Those that the user has not accepted."""
    changes: dict[str, ToolChange] = field(default_factory=dict)

    @cached_property
    def tools(self) -> dict[str, Json]:
        return {tool["name"]: tool for tool in self.catalogue.tools}

    @cached_property
    def helpers(self) -> dict[str, Json]:
        return helper_tools(self.catalogue)

    @cached_property
    def tokens(self) -> dict[str, int]:
        """An estimate: a quarter of the size of what the model is shown."""
        shown = ("name", "description", "inputSchema")
        return {
            name: len(json_lines.encode_line([tool.get(key) for key in shown])) // 4
            for name, tool in (self.tools | self.helpers).items()
        }

    def flagged(self, subject: str) -> bool:
        return any(finding.serious for finding in self.open_findings.get(subject, ()))

    def needs_approval(self, tool: str) -> bool:
        change = self.changes.get(tool)
        changed = change is not None and change.kind is not ChangeKind.REMOVED
        return changed or self.flagged(f"tool:{tool}")


def scan(catalogue: Listing, previous: Inventory | None, redact: Redactor) -> Findings:
    if previous and previous.catalogue.tools == catalogue.tools:
        findings = {key: each for key, each in previous.findings.items() if key.startswith("tool:")}
    else:
        subjects = (f"tool:{tool['name']}" for tool in catalogue.tools)
        findings = dict(zip(subjects, scan_tools(catalogue.tools), strict=True))
    if catalogue.instructions:
        findings[INSTRUCTIONS] = scan_item(catalogue.instructions, INSTRUCTIONS)
    resources = catalogue.resources + catalogue.resource_templates
    for kind, items in (("prompt", catalogue.prompts), ("resource", resources)):
        for item in items:
            subject = f"{kind}:{item.get('name')}"
            masked = redact.deep(item, known_only=True)  # A finding quotes its text.
            findings[subject] = findings.get(subject, ()) + scan_item(masked, kind)
    return {subject: found for subject, found in findings.items() if found}


def reviewed(server: str, catalogue: Listing, findings: Findings, pins: Pins) -> Inventory:
    unaccepted = {key: pins.unaccepted(server, key, found) for key, found in findings.items()}
    still_open = {subject: found for subject, found in unaccepted.items() if found}
    return Inventory(catalogue, findings, still_open, pins.changes(server, catalogue.tools))
