"""A YAML tree that remembers where each value stands in the text, aliases included."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Path = Sequence[str | int]


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["scalar", "map", "list", "alias"]
    start: int = 0
    """Includes the anchor and tag."""
    end: int = 0
    """Just past the last character of content: never a trailing comment or blank line."""
    line: int = 0
    text: str = ""
    """A scalar as typed, without its quotes."""
    value: Any = None
    """A scalar as Hermes reads it, by YAML 1.1."""
    style: str = ""
    """A scalar's quote or block sign."""
    flow: bool = False
    anchor: str = ""
    shared: bool = False
    """Some alias points here."""
    target: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    """A list's items, or a map's keys and values in turn."""
    weight: int = 1
    height: int = 1

    @property
    def real(self) -> "Node":
        return self.target or self

    @property
    def is_null(self) -> bool:
        return self.real.kind == "scalar" and self.real.value is None

    @property
    def is_merge(self) -> bool:
        return self.text == "<<" and not self.style

    @property
    def is_block(self) -> bool:
        return self.kind in ("map", "list") and not self.flow

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        """The keys and values typed in this very map."""
        if self.kind != "map":
            return []
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def own(self, name: str | int) -> "tuple[Node, Node] | None":
        """The pair typed here under this key; the last, if there are several."""
        return next((pair for pair in reversed(self.pairs) if pair[0].real.text == name), None)

    def inherited(self) -> dict[str, tuple["Node", "Node"]]:
        found: dict[str, tuple[Node, Node]] = {}
        for key, value in self.real.pairs:
            if key.is_merge:
                sources = value.real.children if value.real.kind == "list" else [value]
                for source in reversed(sources):
                    found.update(source.members())
        return found

    def members(self) -> dict[str, tuple["Node", "Node"]]:
        """Every pair that counts, by key as typed, with merge keys followed."""
        found = self.inherited()
        found.update((pair[0].real.text, pair) for pair in self.real.pairs if not pair[0].is_merge)
        return found

    def find(self, *path: str | int) -> "Node | None":
        node = self
        for step in path:
            if isinstance(step, int):
                if node.real.kind != "list" or not 0 <= step < len(node.real.children):
                    return None
                node = node.real.children[step]
            elif pair := node.members().get(step):
                node = pair[1]
            else:
                return None
        return node

    def data(self) -> Any:
        """Plain values. Aliases are copied out, so no two parts of the result are one object."""
        node = self.real
        if node.kind == "map":
            return {name: value.data() for name, (_, value) in node.members().items()}
        return [each.data() for each in node.children] if node.kind == "list" else node.value

    def holds_anchor(self) -> bool:
        return self.shared or any(child.holds_anchor() for child in self.children)

    def scalars(self) -> Iterator["Node"]:
        if self.kind == "scalar":
            yield self
        for child in self.children:
            yield from child.scalars()


def node_from(value: object) -> Node:
    """A tree for values that come from no file."""
    if isinstance(value, Mapping):
        parts = [part for key, item in value.items() for part in (str(key), item)]
        return Node("map", children=[node_from(part) for part in parts])
    if isinstance(value, list | tuple):
        return Node("list", children=[node_from(item) for item in value])
    text = value if isinstance(value, str) else "" if value is None else fingerprint(value)
    return Node("scalar", text=text, value=value, style='"')


def shown_key(key: str) -> str:
    """A key for a message. A slip such as `TOKEN=abc` makes the secret a part of the key."""
    return re.sub(r"(?s)[^\w.-].*", "…", key[:60])


def fingerprint(value: object) -> str:
    """Equal for equal values; unlike `==`, it tells `true` from `1` and matches NaN."""
    return json.dumps(value, sort_keys=True, default=str)


def same(left: object, right: object) -> bool:
    return fingerprint(left) == fingerprint(right)
