"""Taking back one edit from a text that has changed since, without losing those changes."""

from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from hermes_desktop.config.edit.model_key import without_stray_key
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import same
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say

_ABSENT = object()


def revert(current: str, before: str, after: str) -> str:
    """Values decide what is safe. Lines are merged if they agree, since that restores comments."""
    if current == after:
        return before
    return without_stray_key(current, _merged(current, before, after))


def _merged(current: str, before: str, after: str) -> str:
    now = _values(current)
    wanted = _merge_values(_values(after), _values(before), now)
    by_lines = _merge_lines(after, before, current)
    with suppress(PanelError):
        if by_lines is not None and same(_values(by_lines), wanted):
            return by_lines
    return splice.update(current, (), now, wanted)


def _values(text: str) -> Any:
    return load(text).root.data() or {}


def _merge_values(base: Any, ours: Any, theirs: Any) -> Any:
    if same(base, ours) or same(ours, theirs):
        return theirs
    if same(base, theirs):
        return ours
    # A section that the edit created may have gained other keys; a server goes whole or not at all.
    if ours in (_ABSENT, None) and isinstance(base, dict) and not {"command", "url"} & base.keys():
        ours = {}
    if not all(isinstance(each, dict) for each in (base, ours, theirs)):
        raise PanelError(
            say(
                "The last change cannot be undone, because the same setting has been edited since",
                "Nothing was changed. Edit the config file by hand.",
                code=Code.UNDO,
            )
        )
    merged = {
        key: _merge_values(*(each.get(key, _ABSENT) for each in (base, ours, theirs)))
        for key in {**theirs, **ours}
    }
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def _merge_lines(base: str, ours: str, theirs: str) -> str | None:
    lines = base.splitlines(keepends=True)
    merged: list[str] = []
    position = 0
    for start, end, new in sorted({*_changes(lines, ours), *_changes(lines, theirs)}):
        if start < position:
            return None
        merged += [*lines[position:start], new]
        position = end
    return "".join([*merged, *lines[position:]])


def _changes(lines: list[str], text: str) -> list[tuple[int, int, str]]:
    other = text.splitlines(keepends=True)
    return [
        (start, end, "".join(other[other_start:other_end]))
        for kind, start, end, other_start, other_end in SequenceMatcher(
            None, lines, other
        ).get_opcodes()
        if kind != "equal"
    ]
