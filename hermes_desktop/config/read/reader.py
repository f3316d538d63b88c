"""The config file's text to a `Config`. One bad entry never takes the others down."""

from collections.abc import Mapping
from dataclasses import fields as dataclass_fields
from dataclasses import replace
from functools import lru_cache

from hermes_desktop.config.read import server_places
from hermes_desktop.config.read.agents import read_agents
from hermes_desktop.config.read.entry import Defaults, call_timeout, read_entry
from hermes_desktop.config.read.fields import Fields, Report
from hermes_desktop.config.read.guards import read_hold, read_screen_mode, read_whitelist
from hermes_desktop.config.read.plaintext import endpoint_plaintext
from hermes_desktop.config.read.sandbox import with_strays
from hermes_desktop.config.read.stray_keys import hermes_key, nearest
from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import Node, node_from
from hermes_desktop.model.codes import Code
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES, HermesVersion
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.settings import (
    VAULTS,
    Config,
    ModelEndpoint,
    Policy,
    Preferences,
    ServerEntry,
    ToolResolution,
)

PREFERENCE_FLAGS = tuple(each.name for each in dataclass_fields(Preferences) if each.type is bool)
LIMIT_KEYS = ("max_page_load_time_seconds", "max_screenshot_size_mb", "max_concurrent_pages")
DOMAIN_KEYS = ("allowed_domains", "blocked_domains")
MODEL_KEYS = ("base_url", "api_key", "model")
_NOT_IN_A_HOST = frozenset("^$()|\\+{}")
"""The signs of a regular expression or a variable, neither of which a URL rule takes."""
_SECURITY_KEYS = ("tool_whitelist", "url_filters", "resource_limits")
_MCP_KEYS = (
    *("desktop", "security", "servers", "enabled", "tool_prefix"),
    *("connection_timeout_seconds", "auto_reload_on_config_change"),
)


def parse(
    text: str, hermes: HermesVersion = UNKNOWN_HERMES, variables: Mapping[str, str] | None = None
) -> Config:
    """Raises PanelError only when the file as a whole is unreadable."""
    plain = hermes is UNKNOWN_HERMES and variables is None
    return _parse_plainly(text) if plain else _parse(text, hermes, variables)


@lru_cache(maxsize=2)  # An edit checks the text before and after, and the next edit does again.
def _parse_plainly(text: str) -> Config:
    return _parse(text, UNKNOWN_HERMES, None)


def _parse(text: str, hermes: HermesVersion, variables: Mapping[str, str] | None) -> Config:
    document = load(text)
    root = document.root
    _check_outline(root)
    report = Report()
    top = Fields(root, report)
    mcp = top.section("mcp", _MCP_KEYS)
    desktop = mcp.section(
        "desktop", (*PREFERENCE_FLAGS, "vault", "model", "agents", "screen_results"), closed=True
    )
    preferences = _preferences(desktop)
    policy, policy_problem = _policy(root, report)
    agents, other_agents = read_agents(desktop)
    found = server_places.places(root)
    _note_containers(root, top, mcp, found)
    usual = Defaults(
        preferences.hold,
        hold_flagged=preferences.hold_flagged,
        call_timeout=call_timeout(root, report),
        hermes=hermes,
        variables=variables,
    )
    nodes = {name: place.node for name, place in found.items()}
    config = Config(
        servers=with_strays(
            _servers(found, mcp, usual), nodes, {"mcp": mcp, "mcp.desktop": desktop}
        ),
        hermes=hermes,
        secret_sources=_secret_sources(root),
        policy=policy,
        policy_problem=policy_problem,
        agents=agents,
        other_agents=other_agents,
        preferences=preferences,
        declines_holding=bool(desktop.node("hold_flagged")) and not preferences.hold_flagged,
        model=_model(root, desktop),
        resolution=_resolution(top, mcp),
        hermes_auto_reloads=mcp.flag("auto_reload_on_config_change", True),
        list_form=any(place.path[0] == "mcp" for place in found.values()),
    )
    plaintext = _plaintext_note(desktop.node("model"))
    notes = (document.mended, *document.notes, *report.problems, *report.notes, plaintext)
    return replace(config, notes=tuple(note for note in notes if note))


def parse_entry(name: str, settings: Json) -> ServerEntry:
    """Read settings that are in no file yet. Its messages carry no line."""
    return read_entry(name, node_from(settings), 0, Defaults())


def _check_outline(root: Node) -> None:
    if root.kind != "map" and not root.is_null:
        raise PanelError(
            say(
                "The config file does not hold keys and values (line {line})",
                "Check that it is the right file. Servers go under a line that reads mcp_servers:.",
                code=Code.CONFIG,
                line=root.line,
            )
        )
    node = root.find("mcp_servers")
    if node and node.real.kind == "scalar" and node.real.value:
        raise PanelError(
            say(
                "mcp_servers does not hold servers (line {line})",
                "Indent each server's name below it, followed by a colon.",
                code=Code.CONFIG,
                line=node.line,
            )
        )


def _servers(
    found: dict[str, server_places.Place], mcp: Fields, usual: Defaults
) -> dict[str, ServerEntry]:
    listed = replace(
        usual,
        connect_timeout=mcp.number("connection_timeout_seconds", usual.connect_timeout),
        enabled=mcp.flag("enabled", True),
        list_form=True,
    )
    entries = {}
    for name, place in found.items():
        entry = read_entry(
            name, place.node, place.line, listed if place.path[0] == "mcp" else usual
        )
        named = place.node.find("name") if place.listed else name.strip()
        if not named and not entry.problem:
            problem = say(
                "The entry has no name (line {line})",
                "Give it one.",
                code=Code.ENTRY,
                line=place.line,
            )
            entry = replace(entry, problem=problem)
        entries[name] = entry
    return entries


def _note_containers(
    root: Node, top: Fields, mcp: Fields, found: dict[str, server_places.Place]
) -> None:
    containers = server_places.containers(root)
    for container in containers:
        places = server_places.places_in(root, container)
        if container[0] == "mcp":
            _note_list_form(mcp, places, found)
        elif container != ("mcp_servers",) or any(place.listed for place in places):
            top.note(
                container[0],
                say(
                    "Hermes does not read {key} as it is written (line {line})",
                    "Write mcp_servers:, and indent each server's name below it as a key.",
                ),
            )
        top.report.notes.extend(
            say(
                "A second server named {name} is ignored (line {line})",
                "Rename or remove one of the two.",
                name=place.name,
                line=place.line,
            )
            for place in places
            if found[place.name].path != place.path
            and (container[0] != "mcp" or found[place.name].path[0] == "mcp")
        )
    _note_strays(top, [container[0] for container in containers])


def _note_list_form(
    mcp: Fields, places: list[server_places.Place], found: dict[str, server_places.Place]
) -> None:
    if any(not found[place.name].for_hermes for place in places):
        mcp.note(
            "servers",
            say(
                "Hermes 0.19 does not read the servers under {key} (line {line})",
                "Import them into mcp_servers to use them in Hermes.",
                code=Code.LIST_FORM,
            ),
        )
    elif (node := mcp.node("servers")) and node.kind == "scalar":
        mcp.note("servers", say("{key} is not a list (line {line})", "Start each server with -."))


def _note_strays(top: Fields, containers: list[str]) -> None:
    for key, (_, value) in top.members.items():
        if key in (*containers, "mcp_servers"):
            continue
        if nearest(key, ["mcp_servers"]):
            top.note(
                key,
                say(
                    "The key {key} is ignored (line {line})", "Did you mean {to}?", to="mcp_servers"
                ),
            )
        elif key != "mcp" and (misplaced := hermes_key(key, value)):
            top.note(key, misplaced)
        elif value.find("command") and value.find("args") and not value.shared:
            top.note(
                key,
                say(
                    "{key} looks like a server outside mcp_servers (line {line})",
                    "Indent it below mcp_servers to use it.",
                ),
            )


def _preferences(desktop: Fields) -> Preferences:
    usual = Preferences()
    vault = desktop.text("vault", usual.vault).strip().lower()
    if vault not in VAULTS:
        desktop.fail(
            "vault", say("{key} is not a known one (line {line})", "Use keyring, file or memory.")
        )
        vault = usual.vault
    flags = {
        key: desktop.flag(key, getattr(usual, key), unclear=key == "hold_flagged" or None)
        for key in PREFERENCE_FLAGS
        if key != "hold"
    }
    return Preferences(
        vault=vault,
        screen_results=read_screen_mode(desktop),
        hold=read_hold(desktop, usual.hold),
        **flags,
    )


def _policy(root: Node, file_report: Report) -> tuple[Policy, Message | None]:
    report = Report(notes=file_report.notes)
    mcp = Fields(root.find("mcp"), report, "mcp.")
    security = mcp.section("security", _SECURITY_KEYS, closed=True)
    whitelist = security.section("tool_whitelist")
    urls = security.section("url_filters", DOMAIN_KEYS, closed=True)
    limits = security.section("resource_limits", LIMIT_KEYS, closed=True)
    policy = Policy(
        tool_whitelist=read_whitelist(whitelist),
        allowed_domains=_domains(urls, "allowed_domains"),
        blocked_domains=_domains(urls, "blocked_domains"),
        max_page_load_time_seconds=limits.number("max_page_load_time_seconds", 0, zero=True),
        max_screenshot_size_mb=limits.number("max_screenshot_size_mb", 0, zero=True),
        max_concurrent_pages=limits.count("max_concurrent_pages", 0),
    )
    file_report.notes.extend(report.problems[1:])
    return policy, next((replace(each, code=Code.POLICY) for each in report.problems), None)


def _domains(urls: Fields, key: str) -> tuple[str, ...]:
    # No host holds a comma or a space, so "a.com, b.com" can only mean two.
    hosts = tuple(host for item in urls.names(key) for host in item.replace(",", " ").split())
    if any(not _NOT_IN_A_HOST.isdisjoint(h.rpartition("://")[2].partition("/")[0]) for h in hosts):
        title = "{key} has an item that matches no host (line {line})"
        urls.note(key, say(title, "Write example.com, *.example.com or 10.0.0.0/8."))
    return hosts


def _model(root: Node, desktop: Fields) -> ModelEndpoint:
    """The first section with an address gives the key too: a key never goes to another's host."""
    hermes = Report()  # Faults in Hermes' own sections are for Hermes to report.
    main = Fields(root.find("model"), hermes)
    sections = (
        desktop.section("model", (*MODEL_KEYS, "default"), closed=True),
        Fields(root.find("auxiliary", "mcp"), hermes),
        main,
    )
    model = ""
    for section in sections:
        model = model or section.text("default") or section.text("model")
        if base_url := section.text("base_url").strip():
            model = model or main.text("default")
            return ModelEndpoint(base_url, section.text("api_key"), model)
    return ModelEndpoint(model=model or Fields(root, hermes).text("model"))


def _secret_sources(root: Node) -> tuple[str, ...]:
    sources = Fields(root.find("secrets"), Report())
    typed = filter(sources.node, ("bitwarden", "onepassword", "command"))
    return tuple(name for name in typed if sources.section(name).flag("enabled", True))


def _plaintext_note(model: Node | None) -> Message | None:
    found = endpoint_plaintext(model.data()) if model and model.real.kind == "map" else ()
    if not found:
        return None
    return say(
        "The config holds a secret in plain text: {places}",
        "Move it to the keyring with `hermes-desktop secret migrate`.",
        code=Code.PLAINTEXT,
        places=", ".join(dict.fromkeys(f"mcp.desktop.model.{each.path[0]}" for each in found)),
    )


def _resolution(top: Fields, mcp: Fields) -> ToolResolution:
    resolution = top.section("tool_resolution", ("overrides", "disabled_native_tools"))
    overrides = resolution.section("overrides")
    tools = Fields(top.node("tools"), top.report, "tools.")
    return ToolResolution(
        prefix=mcp.text("tool_prefix").strip() or ToolResolution().prefix,
        overrides={name: to for name in overrides.members if (to := overrides.text(name))},
        disabled_native_tools=resolution.names("disabled_native_tools"),
        enabled_toolsets=tools.names("enabled"),
        disabled_toolsets=tools.names("disabled"),
    )
