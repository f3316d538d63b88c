"""Changing one value in YAML text. Each result is parsed again and compared before it is used."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import Node, Path, fingerprint, node_from, same
from hermes_desktop.config.yaml.positions import Source
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say


def put(text: str, path: Path, value: Any) -> str:
    """Set a value, making the maps above it as needed. An inherited one is overridden locally."""
    source = Source(text)
    expected = with_value(source.root.data(), path, value)
    return checked(source, path, _put(source, path, value), expected)


def delete(text: str, path: Path, *, keep_comments: bool = True) -> str:
    source = Source(text)
    parent = source.root.find(*path[:-1])
    if parent is None or parent.find(path[-1]) is None:
        return text
    rest = parent.data()
    del rest[path[-1]]
    if _owned(source.root, path[:-1]) is None:
        return put(text, path[:-1], rest)
    expected = with_value(source.root.data(), path[:-1], rest)
    return checked(source, path, _without_all(source, path, keep_comments), expected)


def prune(text: str, path: Path, keep: int) -> str:
    """Delete a key, and each map above it that this empties, except the first `keep` levels."""
    root = load(text).root
    if root.find(*path) is None:
        return text
    while len(path) > keep + 1 and len((root.find(*path[:-1]) or root).members()) == 1:
        path = path[:-1]
    return delete(text, path)


def insert(text: str, path: Path, index: int, value: Any) -> str:
    """Add an item to the list at `path`."""
    source = Source(text)
    items = (source.root.find(*path) or node_from([])).data()
    items.insert(index, value)
    node = _owned(source.root, path)
    if node is None or not node.children:
        return put(text, path, items)
    expected = with_value(source.root.data(), path, items)
    return checked(source, path, [_with_item(source, node, index, value)], expected)


def update(text: str, path: Path, old: Any, new: Any) -> str:
    """Carry the difference between `old` and `new` into the text, key by key and item by item."""
    if same(old, new):
        return text
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            at = (*path, key)
            text = update(text, at, old[key], value) if key in old else put(text, at, value)
        for key in [key for key in old if key not in new]:
            text = delete(text, (*path, key))
        return text
    if isinstance(old, list) and isinstance(new, list | tuple):
        return _update_list(text, path, old, list(new))
    return put(text, path, new)


def change(text: str, path: Path, new: Any) -> str:
    """Like `put`, but what stays the same of the present value stays as it is typed."""
    node = load(text).root.find(*path)
    return update(text, path, node.data() if node else None, new)


def rename_key(text: str, path: Path, name: str) -> str:
    source = Source(text)
    parent = _owned(source.root, path[:-1]) or Node("map")
    values = parent.data()
    values[name] = values.pop(path[-1], None)
    for key, _ in reversed(parent.pairs):
        if key.text == path[-1]:
            text = _spliced(text, key.start, key.end, source.inline(name, key))
    return checked(source, path, [text], with_value(source.root.data(), path[:-1], values))


def checked(source: Source, path: Path, candidates: Iterable[str], expected: Any) -> str:
    """The first candidate that means exactly what was intended."""
    wanted = fingerprint(expected)
    for candidate in candidates:
        with suppress(PanelError):
            document = load(candidate)
            if not document.mended and fingerprint(document.root.data() or {}) == wanted:
                return candidate
    raise refusal(source.root, path)


def with_value(data: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, int) and isinstance(data, list) and 0 <= step < len(data):
        return [*data[:step], with_value(data[step], rest, value), *data[step + 1 :]]
    if isinstance(step, str) and (not data or isinstance(data, dict)):
        return {**(data or {}), step: with_value((data or {}).get(step), rest, value)}
    raise PanelError(
        say(
            "The config has another kind of value where {key} belongs",
            "Correct that part of the file by hand, then try again.",
            code=Code.EDIT,
            key=step,
        )
    )


def refusal(root: Node, path: Path) -> PanelError:
    along = [node for depth in range(len(path) + 1) if (node := root.find(*path[:depth]))]
    values = {"key": ".".join(map(str, path)), "line": str(along[-1].line or 1)}
    if any(node.real.shared or node.inherited() for node in along) or along[-1].holds_anchor():
        return PanelError(
            say(
                "{key} is shared with another part of the file by an anchor (line {line})",
                "Nothing was changed. Edit it by hand, or write the shared settings out in full.",
                code=Code.SHARED,
                **values,
            )
        )
    return PanelError(
        say(
            "{key} cannot be changed safely in the way it is written (line {line})",
            "Nothing was changed. Edit it by hand.",
            code=Code.EDIT,
            **values,
        )
    )


def _spliced(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]


def _child(node: Node, step: str | int) -> Node | None:
    if node.kind == "list":
        return node.find(step)
    pair = node.own(step)
    return pair[1] if pair else None


def _owned(root: Node, path: Path) -> Node | None:
    """The node at `path`, unless an alias or a merge key leads there."""
    node: Node | None = root
    for step in path:
        node = _child(node, step) if node else None
    return node if node and node.kind != "alias" else None


def _put(source: Source, path: Path, value: Any) -> Iterator[str]:
    parent, node, depth = source.root, source.root, 0
    while depth < len(path) and (child := _child(node, path[depth])):
        parent, node, depth = node, child, depth + 1
    new = with_value(node.data(), path[depth:], value)
    if depth == len(path) or node.real.kind != "map":
        yield _replaced(source, parent, node, new) if depth else _new_document(source, new)
        return
    key = str(path[depth])
    if node.kind == "alias":
        merged = f"{{<<: {source.text[node.start : node.end]}, {source.pair(key, new[key])}}}"
        yield _spliced(source.text, node.start, node.end, merged)
    elif not node.children and parent.is_block and isinstance(new[key], Mapping):
        yield _replaced(source, parent, node, new)
    else:
        yield from _with_pair(source, node, key, new[key])


def _new_document(source: Source, values: Mapping[str, Any]) -> str:
    text = _spliced(source.text, source.root.start, source.root.end, "")
    if text.strip("\ufeff") and not text.endswith(("\n", "\r")):
        text += source.newline
    return text + "".join(line + source.newline for line in source.block(values))


def _replaced(source: Source, parent: Node, node: Node, value: Any) -> str:
    key = next((key for key, each in parent.pairs if each is node), None)
    start, end = node.start, node.end
    new = source.inline(value, node)
    if parent.flow:
        spaced = " " if source.text[start - 1] == ":" and start == end else ""
        return _spliced(source.text, start, end, spaced + new)
    below: list[str] = []
    if key and isinstance(value, Mapping) and value and not (node.flow and node.children):
        start, new, below = source.after_colon(key), "", source.block(value)
    elif key and (node.is_block or start == end):
        start, new = source.after_colon(key), f" {new}"
    elif start == end:
        new = f" {new}"
    line_end = source.line_end(end)
    indent = source.indent(parent) + source.step
    after = source.lines([*source.comments(node, start, end), *below], indent)
    return _spliced(source.text, start, line_end, new + source.text[end:line_end] + after)


def _with_pair(source: Source, node: Node, key: str, value: Any) -> Iterator[str]:
    if node.flow:
        yield _with_flow_part(source, node, len(node.pairs), source.pair(key, value))
        return
    indent = source.indent(node)
    lines = source.lines(source.block({key: value}), indent)
    end = _block_end(source, node)
    yield _spliced(source.text, end, end, lines)
    # A block scalar at the end can change its value when a line follows it.
    last = node.pairs[-1][0].start
    yield _spliced(source.text, last, last, lines.lstrip() + source.lines([""], indent))


def _block_end(source: Source, node: Node) -> int:
    """The end of the last line, past any comments that are indented as part of the last value."""
    deeper = re.compile(rf"(?:\r?\n {{{source.indent(node) + 1},}}#[^\r\n]*)*")
    found = deeper.match(source.text, source.line_end(node.end))
    return found.end() if found else node.end


def _with_item(source: Source, node: Node, index: int, value: Any) -> str:
    neighbour = node.children[max(index - 1, 0)]
    if node.flow:
        return _with_flow_part(source, node, index, source.inline(value, neighbour))
    spans, indent = source.spans(node), source.indent(node)
    in_block = isinstance(value, Mapping) and value and not neighbour.flow
    first, *rest = source.block(value) if in_block else [source.inline(value, neighbour)]
    lines = source.lines([f"- {first}", *(f"  {line}" for line in rest)], indent)
    at = source.line_end(spans[index - 1][1]) if index else source.break_before(spans[0][0])
    return _spliced(source.text, at, at, lines)


def _with_flow_part(source: Source, node: Node, index: int, part: str) -> str:
    spans = source.spans(node)
    if not spans:
        return _spliced(source.text, node.end - 1, node.end - 1, part)
    start, end = spans[max(index - 1, 0)]
    gap = " "
    if source.starts_line(start):
        gap = source.newline + source.text[source.line_start(start) : start]
    if index:
        return _spliced(source.text, end, end, f",{gap}{part}")
    return _spliced(source.text, start, start, f"{part},{gap}")


def _without_all(source: Source, path: Path, keep_comments: bool) -> Iterator[str]:
    """A key given twice goes twice, or the earlier value would come into force."""
    with suppress(PanelError):
        while node := _owned(source.root, path[:-1]):
            step = path[-1]
            if isinstance(step, int):
                yield _without(source, path, node, step, keep_comments)
                return
            keys = [key.real.text for key, _ in node.pairs]
            if step not in keys:
                break
            source = Source(_without(source, path, node, keys.index(step), keep_comments))
        yield source.text


def _without(source: Source, path: Path, node: Node, index: int, keep_comments: bool) -> str:
    if node.flow:
        return _without_flow_part(source, node, index)
    text, spans = source.text, source.spans(node)
    start, end = spans[index][0], source.line_end(spans[index][1])
    comments = source.comments(node, start, end) if keep_comments else []
    kept = source.lines(comments, source.column(start))
    if not source.starts_line(start) or source.break_before(start) < 1:
        if len(spans) == 1:
            return _spliced(text, start, end, ("{}" if node.kind == "map" else "[]") + kept)
        following = len(text) - len(text[end:].lstrip())
        lead = (kept + source.lines([""], source.column(start))).lstrip()
        return _spliced(text, start, following, lead)
    text = _spliced(text, source.break_before(start), end, kept)
    holder = _owned(source.root, path[:-2]) if len(path) > 1 else None
    if len(spans) == 1 and holder and (pair := holder.own(path[-2])):
        at = node.start + len(node.anchor) + 1 if node.anchor else source.after_colon(pair[0])
        text = _spliced(text, at, at, " {}" if node.kind == "map" else " []")
    return text


def _without_flow_part(source: Source, node: Node, index: int) -> str:
    spans = source.spans(node)
    start, end = spans[index]
    if index:
        start = spans[index - 1][1]
    else:
        end = spans[1][0] if len(spans) > 1 else node.end - 1
    margin = source.lines([""], source.column(spans[index][0]))
    kept = "".join(f" {comment}{margin}" for comment in source.comments(node, start, end))
    return _spliced(source.text, start, end, kept)


def _update_list(text: str, path: Path, old: list[Any], new: list[Any]) -> str:
    matcher = SequenceMatcher(None, [*map(fingerprint, old)], [*map(fingerprint, new)], False)
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        paired = min(end - start, new_end - new_start)
        for offset in range(paired):
            text = update(
                text, (*path, start + offset), old[start + offset], new[new_start + offset]
            )
        for offset in range(paired, new_end - new_start):
            text = insert(text, path, start + offset, new[new_start + offset])
        for index in reversed(range(start + paired, end)):
            text = delete(text, (*path, index))
    return text
