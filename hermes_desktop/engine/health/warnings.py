"""Every warning about one server, worked out from its present state."""

from collections.abc import Iterator

from hermes_desktop.config.edit.routing import has_relative_path
from hermes_desktop.config.read.plaintext import plaintext_in
from hermes_desktop.engine.launch.steps import malware_block
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.inspector import warning_id
from hermes_desktop.engine.tools.names import LONGEST_NAME
from hermes_desktop.engine.tools.scanning import INSTRUCTIONS, Inventory
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Finding, Severity
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.views import WarningKind, WarningView

_RANK = list(Severity)


def server_warnings(server: Server) -> list[WarningView]:
    warnings = list(_about_the_entry(server))
    if inventory := server.offer():
        warnings += [
            injection_warning(server, subject, findings)
            for subject, findings in inventory.open_findings.items()
        ]
        warnings += _about_names(server, inventory)
    return [*warnings, *server.records.tool_changes, *server.records.incidents.values()]


def standing_warning(
    server: str | None,
    kind: WarningKind,
    message: Message,
    severity: Severity = Severity.LOW,
    tool: str | None = None,
) -> WarningView:
    return WarningView(
        warning_id(server, kind, message.text), kind, message, server, tool, severity
    )


def injection_warning(server: Server, subject: str, findings: tuple[Finding, ...]) -> WarningView:
    kind, _, name = subject.partition(":")
    worst = max(findings, key=lambda finding: _RANK.index(finding.severity))
    if subject == INSTRUCTIONS:
        title = "The instructions of {server} hold suspicious text"
    elif kind == "tool":
        title = "The tool {name} holds suspicious text"
    elif kind == "prompt":
        title = "The prompt {name} holds suspicious text"
    else:
        title = "The resource {name} holds suspicious text"
    reason = worst.reason.replace("{", "{{").replace("}", "}}")
    shown = server.context.redact.known(name)
    return WarningView(
        warning_id(server.name, subject, findings),
        WarningKind.INJECTION,
        say(title, reason, detail=worst.excerpt[:300], server=server.name, name=shown),
        server.name,
        name if kind == "tool" else None,
        worst.severity,
        findings=findings,
        acceptable=True,
    )


def _about_the_entry(server: Server) -> Iterator[WarningView]:
    entry, redact = server.entry, server.context.redact
    problem = server.problem
    if entry.problem:
        cause = entry.problem.cleaned(redact)
        yield standing_warning(server.name, WarningKind.CONFIG, cause, Severity.MEDIUM)
    elif problem and problem.code is Code.SHELL:
        yield standing_warning(server.name, WarningKind.CONFIG, problem, Severity.HIGH)
    if malware := malware_block(server.malware):
        yield standing_warning(server.name, WarningKind.MALWARE, malware, Severity.HIGH)
    if entry.routed and not server.routed:
        message = say(
            "The relay of {server} leads to another home or server, so switches here miss Hermes",
            "Route it again.",
            server=server.name,
        )
        yield standing_warning(server.name, WarningKind.CONFIG, message, Severity.MEDIUM)
    if entry.share and not entry.launch.cwd and has_relative_path(entry.launch):
        message = say(
            "{server} has a relative path, and the panel runs it in an empty folder",
            "Write the path in full, or set cwd.",
            server=server.name,
        )
        yield standing_warning(server.name, WarningKind.CONFIG, message)
    for note in entry.notes:
        yield standing_warning(server.name, WarningKind.CONFIG, note.cleaned(redact))
    if notice := server.context.logins.notice(server.name):
        yield standing_warning(server.name, WarningKind.SECRET, notice.cleaned(redact))
    if secrets := plaintext_in(entry):
        message = say(
            "The config holds secrets of {server} in plain text: {places}",
            "Move them to the keyring, here or with `hermes-desktop secret migrate`.",
            code=Code.PLAINTEXT,
            server=server.name,
            places=", ".join(".".join(map(str, secret.path)) for secret in secrets),
        )
        yield standing_warning(server.name, WarningKind.SECRET, message, Severity.MEDIUM)


def _about_names(server: Server, inventory: Inventory) -> Iterator[WarningView]:
    names = server.context.names
    for tool in inventory.tools:
        plain, name = names.plain(server.name, tool), names.name(server.name, tool)
        if name == plain:
            continue
        if len(plain) > LONGEST_NAME:
            title = "The name of {tool} would pass 64 characters, so it is registered as {name}"
            message = say(title, tool=tool, name=name)
        else:
            title = "The name of {tool} clashes with another tool's, so it is registered as {name}"
            advice = "Hermes 0.19 keeps only the last of two such tools: switch one off."
            message = say(title, advice, tool=tool, name=name)
        yield standing_warning(server.name, WarningKind.NAMING, message, tool=tool)
