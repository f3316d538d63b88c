"""Reading one server's entry, direct or routed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from dataclasses import fields as dataclass_fields

from hermes_desktop.config.read.entry_keys import FOR_HERMES, KNOWN, LIFECYCLE_KEYS, unknown
from hermes_desktop.config.read.fields import Fields, Report, flag_value
from hermes_desktop.config.read.guards import read_ask, read_filters, read_hold, read_selection
from hermes_desktop.config.read.launch import is_relay, read_command, read_launch
from hermes_desktop.config.read.sandbox import read_sandbox
from hermes_desktop.config.read.unused_values import note_values_for_hermes, read_choice
from hermes_desktop.config.read.variables import references
from hermes_desktop.config.yaml.nodes import Node, same
from hermes_desktop.model.codes import Code
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES, HermesVersion
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import (
    ElicitationSettings,
    Handshake,
    SamplingSettings,
    ServerEntry,
)

HERMES_TIMEOUT = 300
_MIN_KEEPALIVE = 5
_LOG_LEVELS = ("debug", "info", "warning")
_HANDSHAKES = {
    **{each.value: each for each in Handshake},
    "modern": Handshake.STATELESS,
    "2026-07-28": Handshake.STATELESS,
    "handshake": Handshake.LEGACY,
}
ENTRY_FLAGS = ("share", "monitor", "read_only", "hold")
ENTRY_LISTS = ("ask", "reads", "writes", "roots")
PANELS_OWN = ("server", "layout", "tools_before")
"""The keys of `desktop` that the panel writes for itself."""
_DESKTOP_KEYS = (*ENTRY_FLAGS, *ENTRY_LISTS, "sandbox", *PANELS_OWN)


@dataclass(frozen=True)
class Defaults:
    """What an entry takes from the rest of the file."""

    hold: bool = False
    connect_timeout: float = 60
    enabled: bool = True
    list_form: bool = False
    hold_flagged: bool = False
    call_timeout: float | None = None
    """Hermes' `timeouts.mcp.tool_call`."""
    hermes: HermesVersion = UNKNOWN_HERMES
    variables: Mapping[str, str] | None = None


@dataclass(frozen=True)
class RoutedEntry(ServerEntry):
    notes_if_direct: tuple[Message, ...] = ()
    """What Hermes would misread in the server's own settings, were they unrouted."""


def call_timeout(root: Node, report: Report) -> float | None:
    section = Fields(root.find("timeouts", "mcp"), report, "timeouts.mcp.")
    return section.number("tool_call", 0) or None


def is_routed(node: Node) -> bool:
    inner = node.find("desktop", "server")
    if inner is None or inner.real.kind != "map":
        return False
    return "connect" in read_command(Fields(node, Report()))


def read_entry(name: str, node: Node, line: int, defaults: Defaults) -> ServerEntry:
    report = Report(not defaults.list_form, defaults.hermes, defaults.variables)
    outer = Fields(node, report, line=line)
    if node.real.kind != "map":
        outer.fail(
            "",
            say(
                "The entry has no settings (line {line})",
                "Indent command or url below the server's name, or remove the entry.",
            ),
        )
    enabled = _enabled(outer) and defaults.enabled
    desktop = outer.section("desktop", _DESKTOP_KEYS, closed=True)
    entry = ServerEntry(
        name,
        line,
        enabled,
        timeout=defaults.call_timeout
        or (HERMES_TIMEOUT if is_routed(node) else ServerEntry.timeout),
        connect_timeout=defaults.connect_timeout,
        share=desktop.flag("share", True),
        monitor=desktop.flag("monitor", True),
        hold=read_hold(desktop, defaults.hold),
        hold_flagged=defaults.hold_flagged and not desktop.node("hold"),
        ask=read_ask(desktop),
        read_only=desktop.flag("read_only", False, unclear=True),
        reads=read_selection(desktop, "reads"),
        writes=read_selection(desktop, "writes"),
        roots=desktop.names("roots"),
        sandbox=read_sandbox(node, desktop),
        filters=read_filters(outer),
    )
    entry = _routed(entry, outer, desktop) if is_routed(node) else _direct(entry, outer, desktop)
    note_values_for_hermes(outer)
    problems = [replace(problem, code=Code.ENTRY) for problem in report.problems]
    notes = _distinct([*problems[1:], *report.notes])
    fault = None if entry.routed else next(iter(report.hermes_faults), None)
    return replace(entry, problem=next(iter(problems), None), notes=notes, hermes_fault=fault)


def _enabled(fields: Fields) -> bool:
    # Entries pasted from other apps say `disabled`; starting such a server would be a surprise.
    disabled = not fields.node("enabled") and fields.flag("disabled", False)
    if disabled:
        fields.hermes_fault(
            "disabled", say("Hermes ignores {key} (line {line})", "Write enabled: false instead.")
        )
    return fields.flag("enabled", not disabled)


def _distinct(messages: list[Message]) -> tuple[Message, ...]:
    return tuple({message.text: message for message in messages}.values())


def _direct(entry: ServerEntry, fields: Fields, desktop: Fields) -> ServerEntry:
    entry = _own_settings(entry, fields)
    if desktop.node("server"):
        desktop.note(
            "server",
            say(
                "{key} is ignored because the entry does not run the relay (line {line})",
                "Remove it, or move its settings up in place of the entry's own.",
            ),
        )
    if references(entry.launch).secrets:
        fields.hermes_fault(
            "",
            say(
                "Hermes cannot read secrets from the keyring (line {line})",
                "Route this server.",
                code=Code.ROUTE,
            ),
        )
    return entry


def _routed(entry: ServerEntry, outer: Fields, desktop: Fields) -> ServerEntry:
    relay = read_command(outer)
    outer.report.for_hermes = False
    inner = desktop.section("server")
    outer.check_keys(KNOWN, besides=inner.members)
    _note_keys_for_hermes(outer, inner)
    filters = (*read_filters(inner), *entry.filters)
    entry = replace(entry, relay=relay, filters=filters)
    node = desktop.node("server")
    by_hand = node and node.own("enabled") and not node.shared  # Else routing had to leave it.
    if by_hand and inner.flag("enabled", entry.enabled) != entry.enabled:
        inner.note(
            "enabled",
            say("{key} is ignored (line {line})", "The one beside the relay's command counts."),
        )
    options = inner.node("desktop")
    typed_inside = node and node.own("desktop") and not node.shared
    if options and (typed_inside or options.members().keys() - desktop.members.keys()):
        inner.note(
            "desktop",
            say("{key} is ignored (line {line})", "The one beside the relay's command counts."),
        )
    entry = _own_settings(entry, inner)
    outer_env, needed = outer.section("env"), references(entry.launch).variables
    for name, (_, value) in outer_env.members.items():
        if name not in needed and value.text != f"${{{name}}}":
            title = "{key} goes to the relay and not to the server (line {line})"
            outer_env.note(name, say(title, "Move it under desktop.server.env."))
    return RoutedEntry(**vars(entry), notes_if_direct=_distinct(outer.report.dormant))


def _note_keys_for_hermes(outer: Fields, inner: Fields) -> None:
    for key in FOR_HERMES:
        inside, outside = inner.node(key), outer.node(key)
        if inside and key not in outer.members:
            title = "Hermes cannot see {key}, so it has no effect (line {line})"
            inner.note(key, say(title, "Repair it here, or with `hermes-desktop doctor --yes`."))
        elif inside and not same(inside.data(), outside and outside.data()):
            advice = "The one beside the relay's command counts."
            inner.note(key, say("{key} is ignored (line {line})", advice))


def _own_settings(entry: ServerEntry, fields: Fields) -> ServerEntry:
    fields.check_keys(KNOWN)
    launch = read_launch(fields)
    if is_relay((launch.command, *launch.args)):
        fields.fail(
            "command",
            say(
                "The entry runs the relay, but names no server behind it (line {line})",
                "Put the server's own command or url under desktop.server, or undo the last edit.",
            ),
        )
    timeout = fields.node("timeout")
    if timeout and isinstance(timeout.value, str) and timeout.text.strip().isdecimal():
        fields.hermes_fault(
            "timeout", say("Hermes fails on a quoted {key} (line {line})", "Remove the quotes.")
        )
    lifecycle = fields.section("lifecycle", LIFECYCLE_KEYS)
    idle, lifetime = (
        fields.number(key, lifecycle.number(key, 0, zero=True), zero=True) for key in LIFECYCLE_KEYS
    )
    interval = fields.number("health_check_interval_seconds", 0, zero=True)
    interval = fields.number("keepalive_interval", interval or entry.keepalive_interval, zero=True)
    fields.flag("skip_preflight", False)  # Only to note a slip: we make no preflight.
    restarts = fields.flag("auto_restart", True) and fields.flag("reconnect_on_failure", True)
    return replace(
        entry,
        launch=launch,
        unknown_keys=tuple(unknown(fields.members)),
        timeout=fields.number("timeout", entry.timeout),
        connect_timeout=fields.number("connect_timeout", entry.connect_timeout),
        keepalive_interval=max(interval, _MIN_KEEPALIVE),
        idle_timeout=idle,
        max_lifetime=lifetime,
        lazy=fields.flag("lazy", False),
        handshake=_handshake(fields),
        parallel_calls=fields.flag("supports_parallel_tool_calls", False),
        reconnects=fields.count("max_reconnect_attempts", entry.reconnects) if restarts else 0,
        sampling=_sampling(fields),
        elicitation=_elicitation(fields),
    )


def _handshake(fields: Fields) -> Handshake:
    typed = fields.text("protocol").strip().lower() or "auto"
    if typed not in _HANDSHAKES:
        title = "{key} is not a known one (line {line})"
        fields.note("protocol", say(title, "It counts as auto. Use auto, stateless or legacy."))
    return _HANDSHAKES.get(typed, Handshake.AUTO)


def _feature(fields: Fields, key: str, settings: type) -> tuple[Fields, bool]:
    """A section that has an `enabled` key, or a bare flag typed in its place."""
    node = fields.node(key)
    if node and (flag := flag_value(node.text)) is not None:
        fields.hermes_fault(
            key,
            say(
                "Hermes fails on {key} given as a flag (line {line})",
                "Write enabled: true or enabled: false below it.",
            ),
        )
        return Fields(None, fields.report), flag
    section = fields.section(key, [each.name for each in dataclass_fields(settings)])
    typed = section.node("enabled")
    if typed and type(typed.value) is int:
        return section, bool(typed.value)
    enabled = section.flag("enabled", True)
    if typed and typed.value and not enabled:
        section.hermes_note(
            "enabled",
            say("Hermes takes a quoted {key} as true (line {line})", "Remove the quotes."),
        )
    return section, enabled


def _sampling(fields: Fields) -> SamplingSettings:
    section, enabled = _feature(fields, "sampling", SamplingSettings)
    usual = SamplingSettings()
    return SamplingSettings(
        enabled=enabled,
        model=section.text("model"),
        max_tokens_cap=section.count("max_tokens_cap", usual.max_tokens_cap, zero=False),
        timeout=section.number("timeout", usual.timeout),
        max_rpm=section.count("max_rpm", usual.max_rpm),
        max_tool_rounds=section.count("max_tool_rounds", usual.max_tool_rounds),
        allowed_models=section.names("allowed_models"),
        log_level=read_choice(section, "log_level", _LOG_LEVELS, usual.log_level),
    )


def _elicitation(fields: Fields) -> ElicitationSettings:
    section, enabled = _feature(fields, "elicitation", ElicitationSettings)
    return ElicitationSettings(enabled, section.number("timeout", ElicitationSettings().timeout))
