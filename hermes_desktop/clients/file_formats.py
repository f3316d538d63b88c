"""Reading JSON, TOML and YAML that other people wrote. Errors give a line and quote nothing."""

import json
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from hermes_desktop.clients import jsonc
from hermes_desktop.model import limits
from hermes_desktop.model.codes import Code
from hermes_desktop.model.encoding import UNDECODED, decode
from hermes_desktop.model.messages import Message, PanelError, say

_MOST_YAML_VALUES = 100_000


@dataclass(frozen=True)
class Document:
    data: Any
    syntax: str
    repeated: tuple[str, ...] = ()
    """Keys given twice in one object. The later value is the one in `data`."""


def read_bytes(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.MESSAGE_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        advice = "Check that it is a file, and its owner and permissions."
        raise PanelError(
            say("{path} cannot be read", advice, detail=error.strerror or "", path=path)
        ) from error
    if len(data) > limits.MESSAGE_BYTES:
        advice = "Check that it is the right file."
        raise PanelError(say("{path} is too large to be a list of servers", advice, path=path))
    return data


def unicode_text(data: bytes, path: Path) -> str:
    """JSON and TOML know no code pages, so the app itself could not read such a file."""
    text, _ = decode(data)
    if stray := UNDECODED.search(text):
        raise PanelError(
            say(
                "{path} is not UTF-8 text (line {line})",
                "Save it as UTF-8, then try again.",
                path=path,
                line=text.count("\n", 0, stray.start()) + 1,
            )
        )
    return text


def parse(text: str, syntax: str) -> Document:
    """`syntax` is JSON, TOML or YAML. A number such as 1.10 stays text, so it keeps its digits."""
    repeated: list[str] = []

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(result := dict(pairs)) < len(pairs):
            repeated.extend(key for key, n in Counter(key for key, _ in pairs).items() if n > 1)
        return result

    try:
        if syntax == "JSON":
            data = jsonc.loads(text, object_pairs_hook=members, parse_float=_number)
        elif syntax == "TOML":
            data = tomllib.loads(text, parse_float=_number)
        else:
            data = _Yaml(repeated).plain(yaml.compose(text, yaml.SafeLoader))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise PanelError(_syntax_problem(error, syntax, text)) from None
    return Document(data, syntax, tuple(repeated))


def _syntax_problem(error: Exception, syntax: str, text: str) -> Message:
    line, cause = 1, ""
    if isinstance(error, json.JSONDecodeError):
        line, cause = error.lineno, error.msg
    elif isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line, cause = error.problem_mark.line + 1, error.problem or ""
    elif isinstance(error, tomllib.TOMLDecodeError):
        found = re.search(r"at line (\d+)", str(error))
        line, cause = int(found[1]) if found else text.count("\n") + 1, str(error)
    elif isinstance(error, RecursionError):
        return say(
            "The {syntax} is nested too deeply or expands too far",
            "Give only the servers.",
            syntax=syntax,
        )
    return say(
        "This is not valid {syntax} (line {line})",
        "Mend that line, then try again.",
        code=Code.SYNTAX,
        detail=cause,
        syntax=syntax,
        line=line,
    )


def _number(text: str) -> Any:
    return float(text) if repr(float(text)) == text else text


class _Yaml:
    """Unlike `safe_load`, leaves `010`, `off` and dates as typed, and bounds aliases."""

    def __init__(self, repeated: list[str]) -> None:
        self._repeated = repeated
        self._left = _MOST_YAML_VALUES

    def plain(self, node: yaml.Node | None) -> Any:
        self._left -= 1
        if self._left < 0:
            raise RecursionError
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(each) for each in node.value]
        if node is None or node.tag.endswith(":null"):
            return None
        if node.tag.endswith(":bool"):
            return {"true": True, "false": False}.get(node.value.lower(), node.value)
        if node.tag.endswith((":int", ":float")) and re.fullmatch(r"-?\d+(\.\d+)?", node.value):
            number = float(node.value) if "." in node.value else int(node.value)
            return number if repr(number) == node.value else node.value
        return node.value

    def _mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            name, plain = str(self.plain(key)), self.plain(value)
            if key.tag.endswith(":merge"):
                for each in plain if isinstance(plain, list) else [plain]:
                    merged = (each if isinstance(each, dict) else {}) | merged
                continue
            if name in own:
                self._repeated.append(name)
            own[name] = plain
        return merged | own
