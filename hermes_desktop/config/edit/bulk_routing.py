"""Routing or unrouting many servers, with the file parsed twice and not twice for each."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from hermes_desktop.config.edit import routed_layout, routing
from hermes_desktop.config.read.server_places import Place, places
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.config.yaml.nodes import Node, same
from hermes_desktop.config.yaml.positions import Source
from hermes_desktop.model.hermes_version import HermesVersion
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError

_Rewrite = Callable[[Source, Place, Node], str | None]
"""The whole text with one entry changed, given that entry and its key."""


def route_all(text: str, names: Sequence[str], program: Sequence[str], home: Home) -> str:
    def nested(source: Source, place: Place, key: Node) -> str | None:
        if place.routed:
            return None
        return routed_layout.nested(
            source, key, place.node, routing.relay_for(place, program, home)
        )

    text, rest = _at_once(text, names, nested)
    for name in rest:
        text = routing.route(text, name, program, home)
    return text


def unroute_all(text: str, tools: Mapping[str, Sequence[str]], hermes: HermesVersion) -> str:
    """`tools` has each server to unroute, with the tools that it is known to have."""

    def lifted(source: Source, place: Place, key: Node) -> str | None:
        plain = place.routed and not place.node.find("tools")
        return routed_layout.lifted(source, key, place.node) if plain else None

    text, rest = _at_once(text, list(tools), lifted)
    for name in rest:
        text = routing.unroute(text, name, tools[name], hermes)
    return text


def _at_once(text: str, names: Sequence[str], rewrite: _Rewrite) -> tuple[str, list[str]]:
    """Returns the names that are left to be done one by one, which also words any refusal."""
    with suppress(PanelError):
        source = Source(text)
        before, pieces = places(source.root), _pieces(source, names, rewrite)
        candidate = _joined(text, list(pieces.values()))
        after = places(load(candidate).root)
        # An entry that was edited meanwhile may need more than a move of its text.
        good = {
            name: piece
            for name, piece in pieces.items()
            if name in after and _keeps_meaning(before[name], after[name])
        }
        expected = source.root.data()
        for name in good:
            expected["mcp_servers"][name] = after[name].node.data()
        if good:
            changed = splice.checked(source, (), [_joined(text, list(good.values()))], expected)
            return changed, [name for name in names if name not in good]
    return text, list(names)


def _pieces(
    source: Source, names: Sequence[str], rewrite: _Rewrite
) -> dict[str, tuple[int, int, str]]:
    """For each entry that is typed in its own place: its span, and what replaces that."""
    found, text, pieces = places(source.root), source.text, {}
    container = source.root.own("mcp_servers")
    keys = {id(value): key for key, value in container[1].pairs} if container else {}
    for name in names:
        if (place := found.get(name)) is None or (key := keys.get(id(place.node))) is None:
            continue
        start = key.end
        end = place.node.end if place.node.flow else source.line_end(place.node.end)
        new = rewrite(source, place, key)
        if new and new.startswith(text[:start]) and new.endswith(text[end:]):
            pieces[name] = (start, end, new[start : len(new) - (len(text) - end)])
    return pieces


def _keeps_meaning(before: Place, after: Place) -> bool:
    return before.routed != after.routed and same(
        routing.as_direct(before), routing.as_direct(after)
    )


def _joined(text: str, pieces: list[tuple[int, int, str]]) -> str:
    parts, position = [], 0
    for start, end, new in sorted(pieces):
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]
