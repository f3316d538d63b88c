"""Text to a tree, within limits. Errors give a line but never its text, which may be a secret."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import yaml

from hermes_desktop.config.yaml.nodes import Node, fingerprint, shown_key
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say

MAX_SIZE = 2_000_000
MAX_DEPTH = 64
MAX_VALUES = 200_000
_CHARACTERS_PER_VALUE = 64
_TAG = "tag:yaml.org,2002:"
_KNOWN_TAGS = re.compile(
    rf"!|{_TAG}(str|int|float|bool|null|map|seq|set|omap|pairs|binary|timestamp|merge)"
)
_ODD_SPACE = "\u00a0\u2007\u202f\u3000"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_INDENT = re.compile(r"(?m)^[ \t]+")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Document:
    text: str
    root: Node
    notes: tuple[Message, ...] = ()
    mended: Message | None = None
    """Set when the tree is that of a corrected text. Such a file is read but not edited."""


@lru_cache(maxsize=2)  # An edit is a chain of steps, each reading what the last one checked.
def load(text: str) -> Document:
    check_size(len(text))
    try:
        document = _Builder(text).build()
    except _Unparsable as error:
        if mended := _with_plain_spaces(text) or _without_tabs(text):
            return mended
        raise PanelError(error.message) from None
    mended = _with_plain_spaces(text)
    return mended if mended and _shape(mended.root) != _shape(document.root) else document


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise PanelError(
            say(
                "The config file is larger than 2 MB",
                "Check that it is the right file, and move bulky content out of it.",
                code=Code.CONFIG,
            )
        )


class _Unparsable(PanelError):
    """A fault of syntax, which other white space might cure."""


class _Builder:
    """Works on the parser's events: the C composer recurses without a limit, and hides aliases."""

    def __init__(self, text: str) -> None:
        self._text = text
        # The C parser does not count a BOM in its positions.
        self._skipped = len(text) - len(text.lstrip("\ufeff"))
        self._anchors: dict[str, Node] = {}
        self._open: list[Node] = []
        self._roots: list[Node] = []
        self._notes: list[Message] = []
        self._values = 0
        self._typing: Any = yaml.SafeLoader("")

    def build(self) -> Document:
        for event in self._events():
            if isinstance(event, yaml.ScalarEvent):
                self._finish(self._scalar(event))
            elif isinstance(event, yaml.CollectionStartEvent):
                self._begin(event)
            elif isinstance(event, yaml.CollectionEndEvent):
                self._finish(self._close(event))
            elif isinstance(event, yaml.AliasEvent):
                self._finish(self._alias(event))
        return Document(self._text, self._root(), tuple(self._notes))

    def _events(self) -> Iterator[Any]:
        if control := _CONTROL.search(self._text):
            raise PanelError(
                say(
                    "The config file has a control character (line {line})",
                    "Retype that line, and save the file as UTF-8 text.",
                    code=Code.CONFIG,
                    line=self._text.count("\n", 0, control.start()) + 1,
                )
            )
        try:
            yield from yaml.parse(self._text[self._skipped :], _Loader)
        except yaml.MarkedYAMLError as error:
            raise _Unparsable(_syntax_message(error, self._text)) from None

    def _root(self) -> Node:
        for extra in self._roots[1:]:
            if not extra.is_null:
                raise PanelError(
                    say(
                        "The config file holds a second document (line {line})",
                        "Remove the --- line above it.",
                        code=Code.CONFIG,
                        line=extra.line,
                    )
                )
            self._notes.append(
                say("Hermes cannot read a config file that ends in a --- line", "Remove that line.")
            )
        return self._roots[0] if self._roots else Node("scalar")

    def _node(self, kind: Any, event: Any) -> Node:
        start, end = event.start_mark, event.end_mark
        node = Node(kind, start.index + self._skipped, end.index + self._skipped, start.line + 1)
        if kind == "alias":
            return node
        if event.anchor:
            if event.anchor in self._anchors:
                self._notes.append(
                    say(
                        "Hermes cannot read a file that defines an anchor twice (line {line})",
                        "Give one of the two another name.",
                        line=node.line,
                    )
                )
            node.anchor = event.anchor
            self._anchors[event.anchor] = node
        if event.tag and not _KNOWN_TAGS.fullmatch(event.tag):
            raise PanelError(
                say(
                    "A value starts with !, which YAML takes for a tag (line {line})",
                    "Put the value in quotes.",
                    code=Code.CONFIG,
                    line=node.line,
                )
            )
        return node

    def _scalar(self, event: Any) -> Node:
        node = self._node("scalar", event)
        node.text = node.value = event.value
        node.style = event.style or ""
        node.weight += len(node.text) // _CHARACTERS_PER_VALUE
        if node.style in ("|", ">"):
            node.end = node.start + len(self._text[node.start : node.end].rstrip(" \r\n"))
        if event.tag or (not node.style and len(node.text) < 100):
            tag = event.tag or self._typing.resolve(yaml.ScalarNode, node.text, (True, False))
            if tag.removeprefix(_TAG) in ("null", "bool", "int", "float"):
                with suppress(ValueError, LookupError):
                    construct = self._typing.yaml_constructors[tag]
                    node.value = construct(self._typing, yaml.ScalarNode(tag, node.text[:100]))
        self._count(node.weight, node)
        return node

    def _alias(self, event: Any) -> Node:
        node = self._node("alias", event)
        target = self._anchors.get(event.anchor)
        if target is None or target in self._open:
            raise PanelError(
                say(
                    "A value starts with * but names no anchor completed above (line {line})",
                    "Put the value in quotes, or define the anchor first.",
                    code=Code.CONFIG,
                    line=node.line,
                )
            )
        target.shared = True
        node.target, node.weight, node.height = target, target.weight, target.height
        self._count(node.weight, node)
        return node

    def _begin(self, event: Any) -> None:
        node = self._node("map" if isinstance(event, yaml.MappingStartEvent) else "list", event)
        node.flow = bool(event.flow_style)
        self._count(1, node)
        self._open.append(node)

    def _close(self, event: Any) -> Node:
        node = self._open.pop()
        node.end = event.end_mark.index + self._skipped if node.flow else node.children[-1].end
        seen: set[str] = set()
        for key, _ in node.pairs:
            if key.text in seen and key.kind == "scalar" and not key.is_merge:
                self._notes.append(
                    say(
                        "The key {key} is given twice (line {line})",
                        "Only the last one counts. Remove or rename the other.",
                        key=shown_key(key.text),
                        line=key.line,
                    )
                )
            seen.add(key.text)
        return node

    def _finish(self, node: Node) -> None:
        if not self._open:
            self._roots.append(node)
            return
        parent = self._open[-1]
        parent.children.append(node)
        parent.weight += node.weight
        parent.height = max(parent.height, node.height + 1)

    def _count(self, weight: int, node: Node) -> None:
        self._values += weight
        if self._values > MAX_VALUES:
            raise PanelError(
                say(
                    "The config file expands to too many values (line {line})",
                    "Use fewer aliases, or move bulky content out of the file.",
                    code=Code.CONFIG,
                    line=node.line,
                )
            )
        if len(self._open) + node.height > MAX_DEPTH:
            raise PanelError(
                say(
                    "The config file is nested too deeply (line {line})",
                    "Look for brackets that are never closed.",
                    code=Code.CONFIG,
                    line=node.line,
                )
            )


def _syntax_message(error: yaml.MarkedYAMLError, text: str) -> Message:
    context, problem = error.context or "", error.problem or ""
    # What is left open is noticed far below; the place where it began is the one to mend.
    unclosed = any(word in context for word in ("quoted", "flow mapping", "flow seq", "simple key"))
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    line = min(mark.line + 1, len(text.splitlines())) if mark else 1
    typed = "".join(text.split("\n")[line - 1 : line])
    if "escape" in problem or "hex" in problem:
        message = say(
            "A backslash in double quotes is not valid YAML (line {line})",
            "Put Windows paths in single quotes, or double each backslash.",
        )
    elif "\t" in typed[: len(typed) - len(typed.lstrip())]:
        message = say("The config file is indented with a tab (line {line})", "Use spaces instead.")
    elif typed.lstrip("\ufeff ").startswith("```"):
        message = say(
            "The config file has a Markdown code fence (line {line})",
            "Remove the lines that start with ```.",
        )
    elif typed.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        message = say(
            "The config file has an unfinished merge (line {line})",
            "Keep one version of each part, and remove the marker lines.",
        )
    elif "flow" in context and "${" in typed:
        message = say(
            "A reference inside brackets is not valid YAML (line {line})",
            "Put quotes around each value that starts with or contains a $ reference.",
        )
    else:
        message = say(
            "The config file is not valid YAML (line {line})",
            "Check the indentation, quotes and brackets there. "
            "A value that holds a colon or starts with a sign such as @ needs quotes.",
        )
    return replace(message, code=Code.CONFIG, values={"line": str(line)})


def _shape(node: Node) -> object:
    if node.kind == "map":
        return [(key.text.startswith(tuple(_ODD_SPACE)), _shape(v)) for key, v in node.pairs]
    return [_shape(child) for child in node.children] if node.kind == "list" else None


def _with_plain_spaces(text: str) -> Document | None:
    """Text pasted from a web page is often indented with non-breaking spaces."""
    found = re.search(f"[{_ODD_SPACE}]", text)
    if not found:
        return None
    note = say(
        "The config file has non-breaking spaces, which Hermes misreads (line {line})",
        "Replace them with ordinary spaces. Until then the file cannot be edited from here.",
        code=Code.CONFIG,
        line=text.count("\n", 0, found.start()) + 1,
    )
    with suppress(PanelError):
        return replace(_Builder(re.sub(f"[{_ODD_SPACE}]", " ", text)).build(), mended=note)
    return None


def _without_tabs(text: str) -> Document | None:
    """Accept tabs only if their width makes no difference to the meaning."""
    found = re.search(r"(?m)^ *\t", text)
    if not found:
        return None
    readings: dict[str, Document] = {}
    for width in (2, 4, 8):
        with suppress(PanelError):
            document = _Builder(_expand_tabs(text, width)).build()
            readings.setdefault(fingerprint(_shape(document.root)), document)
    note = say(
        "The config file is indented with tabs, which Hermes cannot read (line {line})",
        "Replace them with spaces. Until then the file cannot be edited from here.",
        code=Code.CONFIG,
        line=text.count("\n", 0, found.start()) + 1,
    )
    return replace(readings.popitem()[1], mended=note) if len(readings) == 1 else None


def _expand_tabs(text: str, width: int) -> str:
    return _INDENT.sub(lambda indent: indent[0].expandtabs(width), text)
