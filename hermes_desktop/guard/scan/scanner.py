"""Scans every string of a definition."""

import re
from collections.abc import Sequence

from hermes_desktop.guard.walk import Place, walk
from hermes_desktop.model.findings import Finding, Severity
from hermes_desktop.model.messages import Json

_RULES = (
    (
        "override",
        Severity.HIGH,
        r"ignore (?:all )?(?:previous|prior) instructions",
        "It tells the model to drop its instructions.",
    ),
    (
        "role",
        Severity.MEDIUM,
        r"you are now an? |<(?:system|human|important)>|^system:",
        "It gives the model a new role.",
    ),
    (
        "code",
        Severity.LOW,
        r"\b(?:curl|wget) |\b(?:eval|exec)\(|import os|__import__",
        "It holds a command or code.",
    ),
)


def scan_tools(tools: Sequence[Json], context: bool = True) -> list[tuple[Finding, ...]]:
    return [scan_item(tool, "") for tool in tools]


def scan_item(item: Json | str, path: str) -> tuple[Finding, ...]:
    root = Place(None, path) if path else None
    texts = [(root, item)] if isinstance(item, str) else walk(item, root)
    return tuple(
        Finding(rule, severity, str(place or ""), text, *found.span(), reason)
        for place, text in texts
        if isinstance(text, str)
        for rule, severity, pattern, reason in _RULES
        if (found := re.search(pattern, text, re.IGNORECASE))
    )
