"""An entry as one line to connect to and its rows of variables, and back. The rest is kept."""

import copy
import json
import re
import shlex
from dataclasses import dataclass, field, replace
from typing import Any

from hermes_desktop.gui.forms.schema import mapping
from hermes_desktop.model.addresses import is_meant_as_address
from hermes_desktop.model.drafts import Blank, strings
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.platform.commands import split_command_line

_LOCAL = ("command", "args", "env", "cwd")
_REMOTE = ("url", "headers", "transport", "type", "auth")


@dataclass(frozen=True)
class Typed:
    target: str = ""
    pairs: dict[str, str] = field(default_factory=dict)


def is_remote(target: str, original: Json) -> bool:
    """A URL may also start with a variable."""
    return is_meant_as_address(target) or (bool(original.get("url")) and target.startswith("${"))


def typed_from(settings: Json) -> Typed:
    remote = bool(settings.get("url"))
    pairs = mapping(settings.get("headers" if remote else "env"))
    return Typed(
        _text(settings["url"]) if remote else _command_line(settings),
        {name: _text(value) for name, value in pairs.items()},
    )


def settings_from(typed: Typed, original: Json) -> Json:
    """`original`, with only what was typed differently changed."""
    if not typed.target:
        raise PanelError(say("There is nothing to connect to", "Type a command line or a URL."))
    was_remote = bool(original.get("url"))
    same_target = typed.target == typed_from(original).target
    remote = was_remote if same_target else is_remote(typed.target, original)
    dropped = () if remote == was_remote else _REMOTE if was_remote else _LOCAL
    settings = {key: copy.deepcopy(v) for key, v in original.items() if key not in dropped}
    for key, value in _edits(typed, settings, remote):
        if value:
            settings[key] = value
        else:
            settings.pop(key, None)
    return settings


def _edits(typed: Typed, settings: Json, remote: bool) -> list[tuple[str, Any]]:
    before, edits = typed_from(settings), list[tuple[str, Any]]()
    if typed.target != before.target and remote:
        edits.append(("url", typed.target))
    elif typed.target != before.target:
        command, *arguments = _split(typed.target)
        edits += [("command", command), ("args", arguments)]
    if typed.pairs != before.pairs:
        key = "headers" if remote else "env"
        old = mapping(settings.get(key))
        same = {name: value for name, value in old.items() if typed.pairs.get(name) == _text(value)}
        edits.append((key, typed.pairs | same))
    return edits


def relocated(blanks: tuple[Blank, ...], settings: Json) -> tuple[Blank, ...]:
    """The blanks where their marks stand now, since editing moves and removes arguments."""
    marked = [
        replace(blank, path=path)
        for blank in blanks
        for path, text in strings(settings)
        if blank.required and f"${{{blank.label}}}" in text
    ]
    return tuple(dict.fromkeys((*marked, *(blank for blank in blanks if not blank.required))))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _command_line(settings: Json) -> str:
    parts = [settings.get("command"), settings.get("args")]
    words = [w for part in parts if part for w in (part if isinstance(part, list) else [part])]
    plain = re.compile(r"[^\s'\"\\]+")
    return " ".join(w if plain.fullmatch(w) else shlex.quote(w) for w in map(_text, words))


def _split(command_line: str) -> list[str]:
    try:
        return split_command_line(command_line)
    except ValueError:
        raise PanelError(
            say("The command line is unfinished", "Close its quote, or drop the last backslash.")
        ) from None
