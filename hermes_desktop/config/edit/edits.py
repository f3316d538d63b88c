"""Each change that the panel makes to a config, as a pure function from text to text."""

from collections.abc import Container, Sequence
from typing import Any

from hermes_desktop.config.edit import agent_rules, relay_settings
from hermes_desktop.config.edit.list_form import hermes_settings
from hermes_desktop.config.edit.model_key import without_stray_key
from hermes_desktop.config.edit.tool_switches import Switches
from hermes_desktop.config.read.entry import ENTRY_FLAGS, ENTRY_LISTS, PANELS_OWN
from hermes_desktop.config.read.entry_keys import FOR_HERMES
from hermes_desktop.config.read.fields import flag_value
from hermes_desktop.config.read.reader import (
    MODEL_KEYS,
    PREFERENCE_FLAGS,
    parse,
    parse_entry,
)
from hermes_desktop.config.read.server_places import Place, containers, locate, places, places_in
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import Path, same
from hermes_desktop.model.codes import Code
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES, HermesVersion
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.selection import WRITES
from hermes_desktop.model.settings import VAULTS, ScreenMode

_MAX_NAME = 100


def set_enabled(text: str, name: str, enabled: bool) -> str:
    place = locate(text, name)
    if enabled and place.path[0] == "mcp" and flag_value(_value(text, ("mcp", "enabled"))) is False:
        raise PanelError(
            say("All servers are switched off by mcp.enabled", "Set it to true in the config file.")
        )
    typed = _value(text, (*place.path, "enabled"))
    on_by_default = typed is None and place.entry().enabled
    if (on_by_default and enabled) or (type(typed) is not int and flag_value(typed) is enabled):
        return text
    if place.node.shared:
        text = _pin_heirs(text, place)
    return splice.put(text, (*place.path, "enabled"), enabled)


def has_switch(text: str, name: str) -> bool:
    return locate(text, name).node.find("enabled") is not None


def enable_by_default(text: str, name: str) -> str:
    """Switch it on by taking `enabled` out, where that is enough."""
    text = set_enabled(text, name, True)
    place = locate(text, name)
    if place.node.shared or "enabled" in place.node.inherited():
        return text
    without = splice.delete(text, (*place.path, "enabled"))
    return without if locate(without, name).entry().enabled else text


def _pin_heirs(text: str, place: Place) -> str:
    """Servers built on this entry's anchor get a switch of their own, so they stay as they are."""
    for other in places(load(text).root).values():
        if other.path != place.path and not other.own.own("enabled"):
            inherited = {id(key) for key, _ in other.own.members().values()}
            if any(id(key) in inherited for key, _ in place.node.pairs):
                text = splice.put(text, (*other.own_path, "enabled"), other.entry().enabled)
    return text


def set_tools_enabled(
    text: str,
    name: str,
    tools: Sequence[str],
    enabled: bool,
    all_tools: Sequence[str],
    hermes: HermesVersion = UNKNOWN_HERMES,
) -> str:
    place = locate(text, name)
    own_path, memo_path = (*place.own_path, "tools"), (*place.path, "desktop", "tools_before")
    own, memo = _table(text, own_path), _table(text, memo_path)
    outside = _table(text, (*place.path, "tools")) if place.routed else {}
    switches = Switches(dict(own), dict(memo), all_tools, hermes)
    switches.absorb(outside)
    switches.switch(tools, enabled)
    text = _set_table(text, own_path, own, switches.tools)
    if outside:
        text = splice.delete(text, (*place.path, "tools"))
    if switches.before:
        return splice.update(text, memo_path, memo or None, switches.before)
    return splice.prune(text, memo_path, len(place.path))


def _set_table(text: str, path: Path, old: Json, new: Json) -> str:
    parent = load(text).root.find(*path[:-1])
    if old and not new and parent and path[-1] not in parent.inherited():
        return splice.delete(text, path)
    return splice.update(text, path, old, new) if old or not new else splice.put(text, path, new)


def set_option(text: str, name: str | None, key: str, value: Any) -> str:
    """Set an entry's `desktop.KEY`, or with no name `mcp.desktop.KEY`. None removes the key."""
    _check_option(name, key, value)
    return put_option(text, name, key, value)


def put_option(text: str, name: str | None, key: str, value: Any) -> str:
    base = ("mcp",) if name is None else locate(text, name).path
    path = (*base, "desktop", *key.split("."))
    if value is None:
        changed = splice.prune(text, path, 0 if name is None else len(base))
    else:
        changed = splice.change(text, path, value)
    return without_stray_key(text, changed)


def _check_option(name: str | None, key: str, value: Any) -> None:
    model_keys = tuple(f"model.{each}" for each in MODEL_KEYS)
    of_entry = (*ENTRY_FLAGS, *ENTRY_LISTS, "sandbox")
    known = (*PREFERENCE_FLAGS, "vault", "screen_results", "model", *model_keys)
    known = known if name is None else of_entry
    if name is None and key not in known and key in of_entry:
        raise PanelError(say("{key} is not a global option", "Name a server or an agent.", key=key))
    if key not in known:
        raise PanelError(
            say("There is no option {key}", "Use one of: {known}.", key=key, known=", ".join(known))
        )
    if key in ENTRY_LISTS:
        valid = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
        valid = valid or (key, value) == ("ask", WRITES)
        problem = say("{key} must be a list of text", "Write it as [one, two].", key=key)
    elif key == "sandbox":
        sandbox = parse_entry("server", {"desktop": {key: value}}).sandbox
        valid = not (sandbox and sandbox.problem)
        problem = (sandbox and sandbox.problem) or say("{key} cannot be set to that", key=key)
    elif key == "vault":
        valid = value in VAULTS
        problem = say("{key} cannot be set to that", "Use keyring, file or memory.", key=key)
    elif key == "screen_results":
        valid = value in list(ScreenMode)
        problem = say("{key} cannot be set to that", "Use off, warn or guard.", key=key)
    elif key == "model":
        valid = isinstance(value, dict) and all(
            each in MODEL_KEYS and isinstance(item, str) for each, item in value.items()
        )
        problem = say("{key} is not an endpoint", "Give base_url, api_key and model.", key=key)
    elif key in model_keys:
        valid = isinstance(value, str)
        problem = say("{key} must be text", "Put it in quotes.", key=key)
    else:
        valid = isinstance(value, bool)
        problem = say("{key} is neither true nor false", "Write true or false.", key=key)
    if value is not None and not valid:
        raise PanelError(problem)


def add_server(text: str, name: str, settings: Json) -> str:
    root = load(text).root
    _check_name(text, name)
    _check_settings(name, settings)
    container = next(iter(containers(root)), ("mcp_servers",))
    existing = _value(text, container)
    if isinstance(existing, list) and (existing or container[0] == "mcp"):
        own = {key: value for key, value in settings.items() if key != "name"}
        return splice.insert(text, container, len(existing), {"name": name, **own})
    return splice.put(text, (*container, name), settings)


def name_problem(name: str, taken: Container[str]) -> Message | None:
    usable = name.isprintable() and name == name.strip() and 0 < len(name) <= _MAX_NAME
    if not usable or name.startswith("-") or "${" in name:
        return say(
            "That is not a usable server name",
            "Use up to 100 letters, digits and signs such as - and _, starting with a letter.",
        )
    if name in taken:
        return say(
            "There is already a server named {name}",
            "Pick another name, or remove that server first.",
            code=Code.DUPLICATE,
            name=name,
        )
    return None


def _check_name(text: str, name: str) -> None:
    if problem := name_problem(name, places(load(text).root)):
        raise PanelError(problem)


def _check_settings(name: str, settings: Json) -> None:
    if problem := parse_entry(name, settings).problem:
        raise PanelError(problem)


def remove_server(text: str, name: str) -> str:
    text = splice.delete(text, locate(text, name).path, keep_comments=False)
    # A namesake that this entry was hiding must not start in its place.
    if name in places(load(text).root):
        return remove_server(text, name)
    return agent_rules.follow_removal(text, name)


def raw_settings(text: str, name: str) -> Json:
    """The server's own settings as typed: without `enabled` and `desktop`, and inner if routed."""
    return locate(text, name).settings()


def raw_endpoint(text: str) -> Json:
    """`mcp.desktop.model` as typed."""
    return _table(text, ("mcp", "desktop", "model"))


def replace_settings(text: str, name: str, settings: Json) -> str:
    """The counterpart of `raw_settings`. `enabled` and `desktop` change only if they are given."""
    _check_settings(name, settings)
    hidden = locate(text, name).entry_keys
    text = _change_settings(text, name, {k: v for k, v in settings.items() if k not in hidden})
    for key, value in (settings.get("desktop") or {}).items():
        # A sandbox may hold variables, and one with a mistake only keeps the server from starting.
        if key in PANELS_OWN or (value is not None and key != "sandbox"):
            _check_option(name, key, value)
        text = put_option(text, name, key, value)
    return _with_switch(text, name, settings["enabled"]) if "enabled" in settings else text


def _with_switch(text: str, name: str, typed: Any) -> str:
    if typed is None:
        return enable_by_default(text, name)
    if (enabled := flag_value(typed)) is None:
        return splice.put(text, (*locate(text, name).path, "enabled"), typed)
    return set_enabled(text, name, enabled)


def set_setting(text: str, name: str, path: Sequence[str | int], value: Any) -> str:
    return _change_settings(text, name, splice.with_value(raw_settings(text, name), path, value))


def _change_settings(text: str, name: str, settings: Json) -> str:
    place = locate(text, name)
    if place.own.real.kind != "map":
        return splice.put(
            text, place.path, {"name": name, **settings} if place.listed else settings
        )
    if same(place.settings(), settings):
        return text
    earlier = relay_settings.derived_settings(place)
    own = place.own_settings()
    outside = {key: value for key, value in settings.items() if place.routed and key in FOR_HERMES}
    inside = {key: value for key, value in settings.items() if key in own or key not in outside}
    text = splice.update(text, place.own_path, own, inside)
    text = splice.update(text, place.path, place.kept_outside(), outside)
    return relay_settings.bring_in_step(text, name, earlier)


def rename_server(text: str, old: str, new: str) -> str:
    """Rename the entry, the relay's argument, and the server in the policy and agents' rules."""
    place = locate(text, old)
    if new == old:
        return text
    _check_name(text, new)
    args = _value(text, (*place.path, "args"))
    if place.routed and isinstance(args, list) and "connect" in args:
        text = splice.update(
            text, (*place.path, "args"), args, relay_settings.renamed_arguments(args, new)
        )
    text = agent_rules.follow_rename(text, old, new)
    whitelist = ("mcp", "security", "tool_whitelist")
    if load(text).root.find(*whitelist, old):
        text = splice.rename_key(splice.delete(text, (*whitelist, new)), (*whitelist, old), new)
    if place.listed:
        return splice.put(text, (*place.path, "name"), new)
    return splice.rename_key(text, place.path, new)


def stop_auto_reload(text: str) -> str:
    return splice.change(text, ("mcp", "auto_reload_on_config_change"), False)


def import_list_form(text: str, source_text: str) -> str:
    """Add the `mcp.servers` of `source_text` to `mcp_servers`. Those already there are skipped."""
    source = load(source_text).root
    listed = places_in(source, ("mcp", "servers"))
    if not listed:
        raise PanelError(
            say("That file has no servers under mcp.servers", "Check that it is the right file.")
        )
    entries = parse(source_text).servers
    for place in listed:
        if problem := place.entry().problem or entries[place.name].problem:
            raise PanelError(problem)
        settings, path = hermes_settings(place, source), ("mcp_servers", place.name)
        existing = places(load(text).root).get(place.name)
        if existing is None or not existing.for_hermes:
            text = splice.put(text, path, settings)
        elif existing.entry().launch != parse_entry(place.name, settings).launch:
            _check_name(text, place.name)
    return text


def _value(text: str, path: Path) -> Any:
    node = load(text).root.find(*path)
    return node.data() if node else None


def _table(text: str, path: Path) -> Json:
    value = _value(text, path)
    return value if isinstance(value, dict) else {}
