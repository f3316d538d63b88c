"""Goose's `extensions`, in the spelling that the other clients share."""

from collections.abc import Iterator

from hermes_desktop.model.messages import Json, Message, say

_INSIDE_GOOSE = ("builtin", "platform", "frontend", "inline_python")
_RENAMED = {"cmd": "command", "uri": "url", "envs": "env", "available_tools": "includeTools"}
_LABELS = ("bundled", "display_name")


def is_extension(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    flat = _flat(entry)
    return flat.get("type") in _INSIDE_GOOSE or any(
        isinstance(flat.get(key), str) for key in ("cmd", "uri")
    )


def servers_among(
    extensions: list[tuple[str, Json]], notes: list[Message]
) -> Iterator[tuple[str, Json]]:
    inside = [name for name, entry in extensions if _flat(entry).get("type") in _INSIDE_GOOSE]
    if inside:
        title = "Passed over, since they are part of Goose: {names}"
        notes.append(say(title, names=", ".join(inside)))
    for name, entry in extensions:
        if name not in inside:
            yield name, _respelt(name, _flat(entry), notes)


def _flat(entry: Json) -> Json:
    inner = entry.get("config")
    return (
        {k: v for k, v in entry.items() if k != "config"} | inner
        if isinstance(inner, dict)
        else entry
    )


def _respelt(name: str, entry: Json, notes: list[Message]) -> Json:
    # An empty `available_tools` means all of them.
    kept = {key: value for key, value in entry.items() if key not in _LABELS and value != []}
    entry = {_RENAMED.get(key, key): value for key, value in kept.items()}
    if isinstance(keys := entry.get("env_keys"), list):
        del entry["env_keys"]
        entry |= {"env_vars": keys} if "command" in entry else {}
        title = "Goose keeps {names} for {name} in its own store, which was not read"
        advice = "Give each a value in Hermes' .env file."
        notes.append(say(title, advice, names=", ".join(map(str, keys)), name=name))
    return entry
