"""Warnings as list rows, as text to search, as a report and as an export."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from hermes_desktop.gui import evidence
from hermes_desktop.gui.text import clock, one_line, render, tr, translate, visible
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.codes import Code
from hermes_desktop.model.views import WarningKind, WarningView


def kind_name(kind: WarningKind) -> str:
    return {
        WarningKind.TOOLS_CHANGED: tr("Tools changed"),
        WarningKind.INJECTION: tr("Injection"),
        WarningKind.RESULT: tr("Injection in a result"),
        WarningKind.MALWARE: tr("Malware"),
        WarningKind.CONFIG: tr("Config"),
        WarningKind.NAMING: tr("Naming"),
        WarningKind.PROTOCOL: tr("Protocol"),
        WarningKind.SECRET: tr("Plaintext secret"),
        WarningKind.REFUSAL: tr("Refused call"),
        WarningKind.SAMPLING: tr("Sampling"),
        WarningKind.SANDBOX: tr("Sandbox"),
    }[kind]


def origin(warning: WarningView) -> list[Run]:
    time = clock(warning.time) if warning.time else ""
    parts = (kind_name(warning.kind), warning.server, warning.tool, time)
    rest = "".join(f" · {part}" for part in parts if part)
    return [evidence.severity(warning.severity), Run(rest, Tone.MUTED)]


def accept_words(warning: WarningView) -> tuple[str, str]:
    """Before and after. Accepting a refusal would sound like allowing the call."""
    if warning.kind in (WarningKind.REFUSAL, WarningKind.RESULT, WarningKind.SANDBOX):
        return tr("Dismiss"), tr("Dismissed")
    return tr("Accept"), tr("Accepted")


def warning_row(warning: WarningView, *, accepted: bool) -> Row:
    if accepted:
        done = Run(f"○ {accept_words(warning)[1]}", Tone.MUTED)
        return Row(render(warning.message).title, (done,), dimmed=True)
    is_off = warning.now is not None and warning.now.code is Code.OFF
    state = [Run(f"○ {tr('Switched off')} · ", Tone.MUTED)] if is_off else []
    return Row(render(warning.message).title, (*state, *origin(warning)))


def searchable(warning: WarningView) -> str:
    parts = [*render(warning.message), warning.server or "", warning.tool or ""]
    parts += [each.excerpt for each in warning.findings] + [each.tool for each in warning.changes]
    return "\n".join(parts).casefold()


def report(warning: WarningView) -> str:
    """For the server's author, in Markdown. What the server wrote is indented, and so is inert."""
    lines = [tr("The scanner of Hermes Desktop flagged text that this MCP server gives to models.")]
    names = (tr("Server"), warning.server), (tr("Tool"), warning.tool)
    lines += ["", *(f"    {caption}: {one_line(name)}" for caption, name in names if name)]
    for found in warning.findings:
        level = evidence.severity(found.severity).text
        lines += ["", f"{level} ({found.rule}): {translate(found.reason)}", ""]
        quoted = [f"{one_line(found.path)}:", *visible(found.excerpt).split("\n")]
        lines += [f"    {line}" for line in quoted]
    lines += ["", tr("The scanner can be wrong. If the text is harmless, please reword it.")]
    return "\n".join(lines) + "\n"


def exported(warnings: Iterable[WarningView]) -> bytes:
    """JSON in ASCII, so that hidden characters show as escapes."""
    rows = [asdict(each) | {"message": each.message.text} for each in warnings]
    return json.dumps({"warnings": rows}, indent=2).encode() + b"\n"
