"""Word-level differences between two listings of a server's tools."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from hermes_desktop.guard.walk import Place, walk
from hermes_desktop.model.findings import ChangeKind, DiffPiece, ToolChange
from hermes_desktop.model.listing import known_part
from hermes_desktop.model.messages import Json

# Chinese has no spaces, so each of its characters counts as a word.
_WORD = r"[\u3400-\u9fff]\s*|[^\W\u3400-\u9fff]+\s*|\S\s*|\s+"
_LINE = r"[^\n]*\n|[^\n]+"
# difflib is cubic at worst. Past this many pairs, a stretch is shown as replaced whole.
_MOST_PAIRS = 100_000

_Run = tuple[ChangeKind | None, Sequence[str]]


def compare(old: Sequence[Json], new: Sequence[Json]) -> tuple[ToolChange, ...]:
    """What was added, changed or removed. The order of tools and of keys does not count."""
    before, after = _by_name(old), _by_name(new)
    return tuple(
        ToolChange(
            name,
            _kind(name in before, name in after),
            _difference(was, now),
            relabelled=bool(was)
            and any(map(says_it_reads, now))
            and not all(map(says_it_reads, was)),
        )
        for name in after | before
        if (was := before.get(name, [])) != (now := after.get(name, []))
    )


def completed(old: Sequence[Json], new: Sequence[Json]) -> list[Json]:
    """Tools that were kept without their unknown fields, with those that they have now."""
    now = {tool_name(each): each for each in new}
    return [
        whole if known_part(whole := now.get(tool_name(each), each)) == each else each
        for each in old
    ]


def leads_to(change: ToolChange, tool: Json) -> bool:
    """Whether this is the definition that the change shows as the new one."""
    shown = "".join(each.text for each in change.difference if each.kind is not ChangeKind.REMOVED)
    return change.kind is not ChangeKind.REMOVED and shown == _as_text(tool)


def tool_name(tool: Json) -> str:
    return str(tool.get("name", ""))


def says_it_reads(tool: Json) -> bool:
    hints = tool.get("annotations")
    return isinstance(hints, dict) and hints.get("readOnlyHint") is True


def _by_name(tools: Sequence[Json]) -> dict[str, list[Json]]:
    """Lists, so that a second tool of the same name cannot hide behind the first."""
    groups: dict[str, list[Json]] = {}
    for tool in tools:
        groups.setdefault(tool_name(tool), []).append(tool)
    return groups


def _kind(existed: bool, exists: bool) -> ChangeKind:
    if existed and exists:
        return ChangeKind.CHANGED
    return ChangeKind.ADDED if exists else ChangeKind.REMOVED


def _as_text(tool: Json) -> str:
    """The description, then one `place: value` line for everything else."""
    description = tool.get("description")
    shown = ("name", "description") if isinstance(description, str) else ("name",)
    rest = {key: value for key, value in tool.items() if key not in shown}
    lines = sorted(
        f"{Place(parent, step)}: {json.dumps(value, ensure_ascii=False)}"
        for parent, step, value in walk(rest)
        if not (value and isinstance(value, (dict, list, tuple)))
    )
    return "\n".join([description, *lines] if isinstance(description, str) else lines)


def _difference(old: list[Json], new: list[Json]) -> tuple[DiffPiece, ...]:
    was, now = ("\n\n".join(map(_as_text, tools)) for tools in (old, new))
    runs = (run for run in _runs(was, now, (_LINE, _WORD)) if run[1])
    return tuple(
        DiffPiece(kind, "".join(part for _, parts in group for part in parts))
        for kind, group in groupby(runs, key=lambda run: run[0])
    )


def _runs(old: str, new: str, units: tuple[str, ...]) -> Iterator[_Run]:
    """Match by the first unit, then refine each replaced stretch by the next."""
    if not (units and old and new):
        yield ChangeKind.REMOVED, [old] if old else []
        yield ChangeKind.ADDED, [new] if new else []
        return
    was, now = re.findall(units[0], old), re.findall(units[0], new)
    head = _common_start(was, now)
    tail = _common_start(was[head:][::-1], now[head:][::-1])
    start, end = was[:head], was[len(was) - tail :]
    was, now = was[head : len(was) - tail], now[head : len(now) - tail]
    yield None, start
    if len(was) * len(now) > _MOST_PAIRS:
        yield from _runs("".join(was), "".join(now), units[1:])
    else:
        for tag, a, b, c, d in SequenceMatcher(None, was, now).get_opcodes():
            if tag == "equal":
                yield None, was[a:b]
            else:
                yield from _runs("".join(was[a:b]), "".join(now[c:d]), units[1:])
    yield None, end


def _common_start(first: list[str], second: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
