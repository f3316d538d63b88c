"""What an install brings, as text and as JSON."""

import re
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from hermes_desktop.cli.console import marked_difference, shortened
from hermes_desktop.model.findings import ToolChange, Verdict
from hermes_desktop.model.installs import InstallReview
from hermes_desktop.model.messages import Json


def review_lines(review: InstallReview) -> Iterator[str]:
    versions = f"{review.replaces} -> {review.version}" if review.is_update else review.version
    counts = f"Tools: {review.tool_count}. Packages: {review.package_count}"
    yield f"{review.package} {versions}. {counts}."
    if review.malware and review.malware.verdict is Verdict.CLEAN:
        yield "OSV knows of no malware among them."
    elif review.malware:
        yield f"They were not checked for malware. {review.malware.reason}"
    if review.conditions:
        yield review.conditions.text
    if review.is_update and not review.changes:
        yield "Its tools are unchanged."
    for change in review.changes:
        relabelled = " It now says that it only reads." if change.relabelled else ""
        yield f"Tool {change.tool}: {change.kind}.{relabelled}"
        yield from (f"    {line}" for line in _changed_lines(change))
    for subject, found in review.findings:
        yield f"Suspicious text ({found.severity}) in {subject}: {found.reason}"
        yield f"    {shortened(found.excerpt, 300)}"
    for each in review.dependencies:
        yield f"Package {each.name}: {each.before or '(new)'} -> {each.after or '(gone)'}"


def _changed_lines(change: ToolChange) -> Iterator[str]:
    """A changed tool's schema is long, and mostly as it was."""
    pieces = [
        each
        if each.kind
        else replace(each, text=re.sub(r"\n.*\n", "\n...\n", each.text, flags=re.S))
        for each in change.difference
    ]
    yield from marked_difference(replace(change, difference=tuple(pieces))).split("\n")


def review_json(review: InstallReview) -> Json:
    return {
        "server": review.server,
        "package": review.package,
        "locked": review.version,
        "previous": review.replaces or None,
        "malware_check": review.malware.verdict if review.malware else None,
        "tools": [
            {"name": each.tool, "kind": each.kind, "difference": marked_difference(each)}
            for each in review.changes
        ],
        "findings": [
            {"subject": subject, "rule": f.rule, "severity": f.severity, "excerpt": f.excerpt}
            for subject, f in review.findings
        ],
        "dependencies": msgspec.to_builtins(review.dependencies),
    }
