"""Editing one table of a TOML file. The functions mirror those of `jsonc`."""

import contextlib
import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Set `(section, name)` to a table, or `(section, name, key)` to a value."""
    section, name, *key = path
    document: Any = tomlkit.parse(text)
    if key:
        document[section][name][key[0]] = value
        return str(tomlkit.dumps(document))
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not text else newline if text.endswith("\n") else 2 * newline
    appended = text + gap + tomlkit.dumps({section: {name: value}}).replace("\n", newline)
    with contextlib.suppress(tomllib.TOMLDecodeError):
        tomllib.loads(appended)
        return appended
    inline = tomlkit.inline_table()  # The section is an inline table, which no header can extend.
    inline.update(value)
    document[section][name] = inline
    return str(tomlkit.dumps(document))


def remove(text: str, path: Sequence[str]) -> str:
    section, name, *key = path
    document: Any = tomlkit.parse(text)
    if key:
        del document[section][name][key[0]]
        return str(tomlkit.dumps(document))
    # tomlkit would take the comments above the next table along, so it is the second choice.
    cut = _without_lines(text, section, name)
    with contextlib.suppress(tomllib.TOMLDecodeError):
        if name not in tomllib.loads(cut).get(section, {}):
            return cut
    del document[section][name]
    return str(tomlkit.dumps(document))


def _without_lines(text: str, section: str, name: str) -> str:
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("["):
            with contextlib.suppress(tomllib.TOMLDecodeError):
                inside = name in tomllib.loads(line).get(section, {})
                if inside and kept and not kept[-1].strip():
                    kept.pop()
        if not inside or line.strip()[:1] in ("", "#"):
            kept.append(line)
    return "".join(kept)
