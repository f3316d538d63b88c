"""Moving an entry's text down into `desktop.server` and back, character for character.

Hermes' own keys, `enabled` and `desktop` stay outside. Where they stood, and how a one-line
`desktop` was typed, is recorded in `desktop.layout` when the way back could not tell otherwise.
"""

import re
from dataclasses import dataclass, replace

from hermes_desktop.config.read.entry_keys import FOR_HERMES
from hermes_desktop.config.read.server_places import OUTSIDE_KEYS
from hermes_desktop.config.yaml.nodes import Node
from hermes_desktop.config.yaml.positions import Source
from hermes_desktop.model.messages import Json

ROUTING_KEYS = ("server", "layout")
_STAYING = (*FOR_HERMES, *OUTSIDE_KEYS)


@dataclass(frozen=True)
class _Part:
    """One pair. In a block: whole lines, from the break before the comments above it."""

    key: Node
    value: Node
    start: int
    text: str
    gap: str = ""
    """Between braces: the comma and space before it."""

    @property
    def name(self) -> str:
        return self.key.text


def nested(source: Source, key: Node, entry: Node, relay: Json) -> str:
    """The text with `relay` as the entry's keys, and the entry's own one level down."""
    parts = _parts(source, key, entry)
    moved = [part for name in _STAYING for part in _movable(entry, parts, name)]
    own = [part for part in parts if part not in moved]
    outside = {part.name: part for part in moved}
    layout: Json = {}
    if own + moved != parts:
        layout = {part.name: parts.index(part) for part in moved}
    desktop = outside.get("desktop")
    if desktop and not desktop.value.is_block:
        layout["typed"] = desktop.text[desktop.key.start - desktop.start :]
    ends_file = entry.is_block and source.line_end(entry.end) == len(source.text)
    if ends_file and own and own[-1] is not parts[-1] and _ends_in_block_text(own[-1]):
        layout["added_break"] = True  # Without one, that text would lose its last line break.
    data = entry.data()
    tied = [name for name in _STAYING if name in data and name not in (*outside, "desktop")]
    relay = {**relay, **{name: data[name] for name in tied}}
    options = {} if desktop and desktop.value.is_block else dict(data.get("desktop") or {})
    options.update({"layout": layout} if layout else {})
    if entry.is_block:
        text = _nested_block(source, key, entry, own, outside, relay, options)
        return text + source.newline if "added_break" in layout else text
    gaps = [part.gap for part in parts]
    inner = _between_braces(source, entry, parts, [part.text for part in own], gaps)
    pairs = [source.pair(*pair) for pair in options.items()]
    pairs.append(f"{source.inline('server')}: {inner}")
    texts = _beside_relay(outside)
    texts.append(f"{source.inline('desktop')}: {{{', '.join(pairs)}}}")
    tail = "".join(map(str.__add__, [*gaps[len(own) :], ", "], texts))
    new = f"{source.inline(relay)[:-1]}{tail}}}"
    return source.text[: entry.start] + new + source.text[entry.end :]


def _ends_in_block_text(part: _Part) -> bool:
    return any(each.style in ("|", ">") for each in [*part.value.scalars()][-1:])


def _beside_relay(outside: dict[str, _Part]) -> list[str]:
    return [part.text for name, part in outside.items() if name != "desktop"]


def _nested_block(
    source: Source,
    key: Node,
    entry: Node,
    own: list[_Part],
    outside: dict[str, _Part],
    relay: Json,
    options: Json,
) -> str:
    indent, desktop = source.indent(entry), outside.get("desktop")
    colon = source.after_colon(key)
    header = source.text[colon : _header_end(source, key, entry)]
    # An anchor goes down with the settings, so that those who use it keep their meaning.
    header, inner_header = ("", header) if entry.anchor else (header, "")
    new = header + source.lines(source.block(relay), indent)
    new += "".join(_beside_relay(outside))
    deeper = indent + source.step
    if desktop and desktop.value.is_block:
        new, deeper = new + desktop.text, source.indent(desktop.value)
    elif desktop:
        new += source.text[desktop.start : desktop.key.start] + "desktop:"
    else:
        new += source.lines(["desktop:"], indent)
    new += source.lines([*source.block(options), f"server:{inner_header}"], deeper)
    padding = " " * (deeper + source.step - indent)
    new += re.sub(r"(?<=[\r\n])(?=[^\r\n])", padding, "".join(part.text for part in own))
    return source.text[:colon] + new + source.text[source.line_end(entry.end) :]


def lifted(source: Source, key: Node, entry: Node) -> str | None:
    """The inverse of `nested`, as far as text goes; None if the entry has another shape."""
    desktop = entry.own("desktop")
    server = desktop[1].own("server") if desktop else None
    if not desktop or not server:
        return None
    inner_key, inner = server
    if inner.kind == "alias" or inner.flow != entry.flow or not inner.children:
        return _lifted_whole(source, key, entry, inner)
    recorded = desktop[1].find("layout")
    layout = recorded.data() if recorded and recorded.kind == "map" else {}
    own = _parts(source, inner_key, inner)
    returning, comments = _returning(source, _parts(source, key, entry), inner, layout)
    texts = [part.text for part in own]
    if entry.is_block:
        padding = source.indent(inner) - source.indent(entry)
        texts = [re.sub(rf"(?<=[\r\n]) {{1,{padding}}}", "", text) for text in texts]
    last = len(own) + len(returning)
    positions = {name: at for name, at in layout.items() if type(at) is int}
    for part in sorted(returning, key=lambda part: positions.get(part.name, last)):
        texts.insert(min(positions.get(part.name, last), last), part.text)
    if entry.flow:
        gaps = [part.gap for part in own] + [part.gap or ", " for part in returning]
        new = _between_braces(source, inner, own, texts, gaps)
        return source.text[: entry.start] + new + source.text[entry.end :]
    colon = source.after_colon(key)
    header = source.text[source.after_colon(inner_key) : _header_end(source, inner_key, inner)]
    header += source.text[colon : _header_end(source, key, entry)]
    new = header + source.lines(comments, source.indent(entry)) + "".join(texts)
    rest = source.text[source.line_end(entry.end) :]
    added = layout.get("added_break") and rest == source.newline
    return source.text[:colon] + new + ("" if added else rest)


def _returning(
    source: Source, outer: list[_Part], inner: Node, layout: Json
) -> tuple[list[_Part], list[str]]:
    """The outer pairs that rejoin the server's own, and the comments of those that go."""
    returning, comments = {}, []
    for part in outer:
        wanted = part.name in _STAYING and inner.find(part.name) is None
        if part.name == "desktop":
            text, dropped = _desktop_text(source, part, layout.get("typed"), wanted)
            returning.update({part.name: replace(part, text=text)} if text else {})
            comments += dropped
        elif wanted:
            returning[part.name] = part
        else:
            comments += _comments(source, part)
    return [returning[name] for name in _STAYING if name in returning], comments


def _desktop_text(
    source: Source, desktop: _Part, typed: object, wanted: bool
) -> tuple[str, list[str]]:
    parts = _parts(source, desktop.key, desktop.value)
    as_typed = wanted and isinstance(typed, str)
    in_place = wanted and not as_typed and desktop.value.is_block
    kept = [part for part in parts if in_place and part.name not in ROUTING_KEYS]
    comments = []
    for part in parts:
        if part.name == "server":
            comments += source.comments(part.key, part.start, part.key.start)
        elif part not in kept:
            comments += _comments(source, part)
    if as_typed:
        return f"{source.text[desktop.start : desktop.key.start]}{typed}", comments
    if kept:
        head = source.text[desktop.start : parts[0].start]
        return head + "".join(part.text for part in kept), comments
    return "", source.comments(desktop.key, desktop.start, parts[0].start) + comments


def _lifted_whole(source: Source, key: Node, entry: Node, inner: Node) -> str:
    text, new = source.text, source.text[inner.start : inner.end]
    if entry.flow:
        return text[: entry.start] + new + text[entry.end :]
    colon, end = source.after_colon(key), source.line_end(entry.end)
    comments = source.comments(entry, colon, inner.start) + source.comments(entry, inner.end, end)
    return f"{text[:colon]} {new}{source.lines(comments, source.indent(entry))}{text[end:]}"


def _comments(source: Source, part: _Part) -> list[str]:
    return source.comments(part.value, part.start, part.start + len(part.text))


def _movable(entry: Node, parts: list[_Part], name: str) -> list[_Part]:
    """A key that anchors or duplicates tie down stays where it is, and is copied out instead."""
    found = [part for part in parts if part.name == name]
    tied = entry.shared or name in entry.inherited() or len(found) != 1
    return [] if tied or found[0].value.holds_anchor() else found


def _header_end(source: Source, key: Node, node: Node) -> int:
    has_anchor = node.start < node.children[0].start
    return source.line_end(node.start if has_anchor else key.end)


def _parts(source: Source, key: Node, node: Node) -> list[_Part]:
    if not node.pairs:
        return []
    parts = []
    position = node.children[0].start if node.flow else _header_end(source, key, node)
    for name, value in node.pairs:
        start = name.start if node.flow else position
        end = value.end if node.flow else source.line_end(value.end)
        parts.append(_Part(name, value, start, source.text[start:end], source.text[position:start]))
        position = end
    return parts


def _between_braces(
    source: Source, node: Node, parts: list[_Part], texts: list[str], gaps: list[str]
) -> str:
    """The node's own braces, or its alias, around other pairs."""
    if not parts:
        return source.text[node.start : node.end]
    opening = source.text[node.start : parts[0].start]
    closing = source.text[parts[-1].value.end : node.end]
    return opening + "".join(map(str.__add__, gaps, texts)) + closing
