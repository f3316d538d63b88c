"""The part of a routed entry that Hermes itself reads, derived from the server's own settings."""

import math
from collections.abc import Sequence
from typing import Any

from hermes_desktop.config.read.entry import HERMES_TIMEOUT
from hermes_desktop.config.read.entry_keys import FOR_HERMES, unknown
from hermes_desktop.config.read.server_places import Place, locate
from hermes_desktop.config.read.variables import references
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.nodes import same
from hermes_desktop.model.messages import Json

TIMEOUT_KEYS = ("timeout", "connect_timeout")
COPIED_KEYS = ("supports_parallel_tool_calls", "sampling", "elicitation")
_CONSENT_SECONDS = 120
_MARGIN_SECONDS = 30


def derived_settings(place: Place) -> Json:
    entry, own = place.entry(), place.settings()
    usual = place.call_timeout or HERMES_TIMEOUT
    timeout = usual if own.get("timeout") is None else entry.timeout
    connecting = entry.connect_timeout + _MARGIN_SECONDS
    derived: Json = {}
    if variables := references(entry.launch).variables:
        derived["env"] = {name: _reference(name) for name in variables}
    derived["timeout"] = math.ceil(connecting + _CONSENT_SECONDS + timeout)
    derived["connect_timeout"] = math.ceil(connecting)
    if own.get("supports_parallel_tool_calls") is not None:
        derived["supports_parallel_tool_calls"] = entry.parallel_calls
    for key, feature in (("sampling", entry.sampling), ("elicitation", entry.elicitation)):
        if isinstance(own.get(key), dict):
            # As we read them, so that Hermes never meets a quoted number or flag.
            derived[key] = {name: _plain(getattr(feature, name, v)) for name, v in own[key].items()}
        elif own.get(key) is not None:
            derived[key] = {"enabled": feature.enabled}
    return derived | {key: own[key] for key in unknown(own)}


def bring_in_step(text: str, name: str, earlier: Json | None = None) -> str:
    """Mend the outer part. What only the `earlier` settings called for is removed."""
    place = locate(text, name)
    if not place.routed:
        return text
    earlier = earlier or {}
    old, wanted = place.node.data(), derived_settings(place)
    new = {key: value for key, value in old.items() if key not in earlier or key in wanted}
    new.update(wanted)
    for key in unknown(wanted):
        # Hermes may have changed its copy, which then stands until ours changes.
        if key in old and (not earlier or same(earlier.get(key), wanted[key])):
            new[key] = old[key]
    # An earlier release moved these out of Hermes' sight.
    new |= {key: value for key, value in place.settings().items() if key in FOR_HERMES}
    for key in TIMEOUT_KEYS:
        generous = type(old.get(key)) in (int, float) and old[key] > wanted[key]
        if generous and old[key] != earlier.get(key):
            new[key] = old[key]
    typed = old["env"] if isinstance(old.get("env"), dict) else {}
    by_hand = {
        key: value for key, value in typed.items() if earlier.get("env", {}).get(key) != value
    }
    if env := {**wanted.get("env", {}), **by_hand}:
        new["env"] = env
    return splice.update(text, place.path, old, new)


def renamed_arguments(args: Sequence[Any], name: str) -> list[Any]:
    position = list(args).index("connect") + 1
    return [*args[:position], name, *args[position + 1 :]]


def _reference(name: str) -> str:
    return f"${{{name}}}"


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value
