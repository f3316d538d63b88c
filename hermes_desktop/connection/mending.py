"""Saving what can be saved of a result that the protocol's schema rejects.

One odd field never costs its item, and one odd item never costs the list.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hermes_desktop.connection import sdk_compat
from hermes_desktop.model.messages import Json

_ITEMS = {
    "tools/list": ("tools", ("name", "inputSchema")),
    "prompts/list": ("prompts", ("name",)),
    "resources/list": ("resources", ("uri", "name")),
    "resources/templates/list": ("resourceTemplates", ("uriTemplate", "name")),
    "resources/read": ("contents", ("uri", "text", "blob")),
    "prompts/get": ("messages", ("role", "content")),
    "tools/call": ("content", ("type", "text", "data", "mimeType", "resource", "uri", "name")),
}
"""By method: the key of its list, and the keys that an item cannot do without."""
_ESSENTIAL = ("resultType", "ttlMs", "cacheScope")
_DEEPEST = 3
Valid = Callable[[Any], bool]


class Mended(NamedTuple):
    result: Json
    lost: list[Any]
    """The items that could not be saved."""


def mended(method: str, protocol: str, result: Json) -> Mended | None:
    """None if there is nothing to build on."""
    key, needed = _ITEMS.get(method, ("", ()))
    if not isinstance(listed := result.get(key), list):
        return None
    frame: Json = {key: [], **{name: result[name] for name in _ESSENTIAL if name in result}}

    def valid(page: Json) -> bool:
        return _is_valid(method, protocol, page)

    if not valid(frame):
        return None
    kept, lost = [], []
    for item in listed:
        saved = _saved_item(item, needed, lambda each: valid(frame | {key: [each]}))
        if saved is None and method == "tools/call":  # The model can still read it.
            saved = {"type": "text", "text": item if isinstance(item, str) else json.dumps(item)}
        if saved is None:
            lost.append(item)
        else:
            kept.append(saved)
    rest = {name: value for name, value in result.items() if name not in frame}
    return Mended(_with_fitting(frame, rest, valid, 0) | {key: kept}, lost)


def mended_greeting(result: Json) -> Json:
    """The answer to `initialize`, of which only the revision must be right."""
    frame = {
        "protocolVersion": result.get("protocolVersion"),
        "capabilities": {},
        "serverInfo": {"name": "", "version": ""},
    }

    def valid(greeting: Json) -> bool:
        return _is_valid("initialize", "2025-11-25", greeting)

    return result if valid(result) or not valid(frame) else _with_fitting(frame, result, valid, 0)


def _is_valid(method: str, protocol: str, result: Json) -> bool:
    try:
        sdk_compat.validate(method, protocol, result)
    except ValueError:
        return False
    return True


def _saved_item(item: Any, needed: tuple[str, ...], valid: Valid) -> Json | None:
    if not isinstance(item, dict):
        return None
    if valid(item):
        return item
    core = {key: _as_text(item[key]) for key in needed if item.get(key) is not None}
    if "inputSchema" in needed:
        core["inputSchema"] = {"type": "object"}
    if "name" in needed and (address := core.get("uri") or core.get("uriTemplate")):
        core.setdefault("name", address)
    return _with_fitting(core, item, valid, 0) if valid(core) else None


def _with_fitting(core: Json, fields: Json, valid: Valid, depth: int) -> Json:
    """`core`, and each of `fields` in the first reading that keeps it valid."""
    whole = dict(core)
    for key, value in fields.items():

        def fits(reading: Any, key: str = key) -> bool:
            return valid(whole | {key: reading})

        for reading in _readings(value, core.get(key), fits, depth):
            if fits(reading):
                whole[key] = reading
                break
    return whole


def _readings(value: Any, core: Any, fits: Valid, depth: int) -> Iterator[Any]:
    yield value
    if value == [] or value is True:  # PHP writes an empty object as a list.
        yield {}
    if isinstance(value, str | int) and str(value).lower() in ("true", "1", "false", "0"):
        yield str(value).lower() in ("true", "1")
    yield _as_text(value)
    if isinstance(value, list):
        yield [each for each in value if fits([each])]
    elif isinstance(value, dict) and depth < _DEEPEST:
        yield _with_fitting(core if isinstance(core, dict) else {}, value, fits, depth + 1)


def _as_text(value: Any) -> Any:
    return json.dumps(value) if type(value) in (int, float) else value
