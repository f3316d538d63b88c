"""The values of an owner's keys as they are typed in the file, and changing them one by one."""

from collections.abc import Mapping
from typing import Any

from hermes_desktop.config.edit import agent_rules
from hermes_desktop.config.edit.model_key import without_stray_key
from hermes_desktop.config.read.entry import PANELS_OWN
from hermes_desktop.config.read.server_places import locate
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import Path
from hermes_desktop.model.keys.lookup import keys_of
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.keys.values import with_values
from hermes_desktop.model.messages import Json


def typed_values(text: str, owner: Owner) -> Json:
    """In the shape of the file. A server's are those of a direct entry, unknown keys included."""
    if owner.server and not owner.agent:
        return _of_server(text, owner.server)
    root = load(text).root
    nodes = {path: root.find(*_place(text, owner, path)) for path in keys_of(owner)}
    return with_values({}, {path: node.data() for path, node in nodes.items() if node})


def set_values(text: str, owner: Owner, values: Mapping[str, Any]) -> str:
    """For an agent or the whole config. A server's are saved as a draft."""
    before = text
    for path, value in values.items():
        place = _place(text, owner, path)
        text = splice.prune(text, place, 0) if value is None else splice.change(text, place, value)
    return without_stray_key(before, text)


def _place(text: str, owner: Owner, path: str) -> Path:
    if not owner.agent:
        return path.split(".")
    keys = ("tools", owner.server, path) if owner.server else (path,)
    return agent_rules.place_of(text, owner.agent, keys)


def _of_server(text: str, name: str) -> Json:
    place = locate(text, name)
    settings = place.settings()
    if switch := place.node.find("enabled"):
        settings["enabled"] = switch.data()
    members = options.members() if (options := place.node.find("desktop")) else {}
    if chosen := {
        key: value.data() for key, (_, value) in members.items() if key not in PANELS_OWN
    }:
        settings["desktop"] = chosen
    return settings
