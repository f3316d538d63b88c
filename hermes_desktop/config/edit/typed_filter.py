"""A `tools` filter as plain values: reading and setting its lists, and merging two."""

import re
from collections.abc import Sequence

from hermes_desktop.config.read.fields import flag_value
from hermes_desktop.config.read.guards import split_names
from hermes_desktop.model.entry_words import NO_TOOL
from hermes_desktop.model.hermes_version import HermesVersion
from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import ToolFilter

FLAGS = ("resources", "prompts")


def meaning(tools: Json, hermes: HermesVersion) -> ToolFilter:
    include = None if tools.get("include") is None else tuple(items(tools, "include"))
    return ToolFilter.as_read_by(hermes, include, tuple(items(tools, "exclude")))


def items(tools: Json, key: str) -> list[str]:
    value = tools.get(key)
    typed = value if isinstance(value, list) else [value]
    names = [name for item in typed if item is not None and (name := str(item).strip())]
    if key != "exclude":
        return names
    return [name for each in names for name in split_names(each, listed=isinstance(value, list))]


def set_items(tools: Json, key: str, names: list[str]) -> None:
    if names == items(tools, key):
        return
    if names:
        tools[key] = names
    else:
        del tools[key]


def merged(inner: Json, outer: Json, all_tools: Sequence[str], hermes: HermesVersion) -> Json:
    """One filter that allows what both allow."""
    result = {**outer, **inner}
    if not outer:
        return result
    for flag in FLAGS:
        if flag_value(outer.get(flag)) is False and flag_value(inner.get(flag)) is not False:
            result[flag] = False
    first, second = meaning(inner, hermes), meaning(outer, hermes)
    if not first.include and not second.include:
        set_items(result, "exclude", list(dict.fromkeys([*first.exclude, *second.exclude])))
        return result
    both = [*_narrowed(first, second, all_tools), *_narrowed(second, first, all_tools)]
    set_items(result, "include", list(dict.fromkeys(both)) or [NO_TOOL])
    if not (first.include and "exclude" in inner):
        # Beside `include` these have no effect, but they are the user's and cannot be made again.
        kept = [item for item in items(result, "exclude") if first.is_pattern(item)]
        set_items(result, "exclude", kept)
    return result


def _narrowed(own: ToolFilter, other: ToolFilter, all_tools: Sequence[str]) -> list[str]:
    """What `other` leaves of `own.include`. A pattern that it cuts into has to be spelt out."""
    left = []
    for item in own.include:
        if not own.is_pattern(item):
            left += [item] if other.allows(item) else []
        elif _allows_all(other, item):
            left.append(item)
        else:
            left += [tool for tool in all_tools if own.covers(item, tool) and other.allows(tool)]
    return left


def _allows_all(other: ToolFilter, pattern: str) -> bool:
    """Whether it is certain to allow every name that fits the pattern, future ones included."""
    start = _start(pattern)
    if other.include:
        wider = (each for each in other.include if each == f"{_start(each)}*")
        return pattern in other.include or any(start.startswith(each[:-1]) for each in wider)
    return not any(
        start.startswith(_start(each)) or _start(each).startswith(start)
        if other.is_pattern(each)
        else other.covers(pattern, each)
        for each in other.exclude
    )


def _start(pattern: str) -> str:
    return re.split(r"[*?\[]", pattern)[0]
