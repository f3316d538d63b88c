"""Scanning a listing, and knowing which scanner did it."""

import functools
import hashlib
import sys
from pathlib import Path

from hermes_desktop.engine.servers.inventory import INSTRUCTIONS, Findings, Inventory
from hermes_desktop.guard.scan import scan_item, scan_tools
from hermes_desktop.model.listing import Listing
from hermes_desktop.model.resources import resource
from hermes_desktop.vault.redaction import Redactor


def scan(listing: Listing, previous: Inventory | None, redact: Redactor) -> Findings:
    if previous and previous.listing.tools == listing.tools:
        findings = {key: each for key, each in previous.findings.items() if key.startswith("tool:")}
    else:
        subjects = (f"tool:{tool['name']}" for tool in listing.tools)
        findings = dict(zip(subjects, scan_tools(listing.tools), strict=True))
    if listing.instructions:
        findings[INSTRUCTIONS] = scan_item(listing.instructions, INSTRUCTIONS)
    if remarks := listing.remarks:
        findings[INSTRUCTIONS] = findings.get(INSTRUCTIONS, ()) + scan_item(remarks, "server")
    resources = listing.resources + listing.resource_templates
    for kind, items in (("prompt", listing.prompts), ("resource", resources)):
        for item in items:
            subject = f"{kind}:{item.get('name')}"
            masked = redact.deep(item, known_only=True)  # A finding quotes its text.
            findings[subject] = findings.get(subject, ()) + scan_item(masked, kind)
    return {subject: found for subject, found in findings.items() if found}


@functools.cache
def scanner_version() -> str:
    """A digest of the scanner itself, so that nobody has to remember to raise a number."""
    package = Path(__file__).parents[2]
    code = sorted(path for room in ("guard", "model") for path in (package / room).rglob("*.py"))
    digest = hashlib.sha256()
    # A bundle has no source files: its code is in its executable.
    for path in (*(code or [Path(sys.executable)]), resource("scanner-weights.json")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
