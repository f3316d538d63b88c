"""JSON as a tree whose branches are built as they are opened."""

import json
from functools import cached_property
from itertools import islice
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QObject, Qt

from hermes_desktop.gui.text import one_line, tooltip, tr
from hermes_desktop.gui.widgets.row_model import Index

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_MOST_CHILDREN = 100
_LONGEST_EMBEDDED = 500_000


class _Node:
    def __init__(
        self, parent: "_Node | None", row: int, name: str, value: Any, span: range | None = None
    ) -> None:
        self.parent, self.row, self.name = parent, row, name
        self.value = _embedded(value) if name == "text" else value
        whole = range(len(self.value) if isinstance(self.value, dict | list) else 0)
        self.span = span or whole

    @cached_property
    def children(self) -> list["_Node"]:
        """A long list is grouped in ranges, so that no branch has many rows."""
        span, value, step = self.span, self.value, 1
        while len(span) > step * _MOST_CHILDREN:
            step *= _MOST_CHILDREN
        if step > 1:
            parts = (span[start : start + step] for start in range(0, len(span), step))
            return [_Node(self, n, f"{p[0]} … {p[-1]}", value, p) for n, p in enumerate(parts)]
        if isinstance(value, dict):
            items = islice(value.items(), span.start, span.stop)
            return [_Node(self, n, key, item) for n, (key, item) in enumerate(items)]
        return [_Node(self, n, str(place), value[place]) for n, place in enumerate(span)]

    @property
    def summary(self) -> str:
        if isinstance(self.value, dict | list):
            count = f"{len(self.span):,}"
            return f"{{{count}}}" if isinstance(self.value, dict) else f"[{count}]"
        return f'"{self.value[:700]}"' if isinstance(self.value, str) else json.dumps(self.value)


def _embedded(value: Any) -> Any:
    """Many servers send JSON as text."""
    if isinstance(value, str) and value[:1] in ("{", "[") and len(value) <= _LONGEST_EMBEDDED:
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


class JsonModel(QAbstractItemModel):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._root = _Node(None, 0, "", {})

    def show(self, value: Any) -> None:
        self.beginResetModel()
        self._root = _Node(None, 0, "", value)
        self.endResetModel()

    def _node(self, index: Index) -> _Node:
        node: _Node = index.internalPointer() if index.isValid() else self._root
        return node

    def index(self, row: int, column: int, parent: Index = _ROOT) -> QModelIndex:
        if not self.hasIndex(row, column, parent):
            return QModelIndex()
        return self.createIndex(row, column, self._node(parent).children[row])

    def parent(self, child: Index = _ROOT) -> QModelIndex:  # type: ignore[override]
        above = self._node(child).parent
        return self.createIndex(above.row, 0, above) if above and above.parent else QModelIndex()

    def hasChildren(self, parent: Index = _ROOT) -> bool:
        return parent.column() <= 0 and bool(self._node(parent).span)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._node(parent).children) if self.hasChildren(parent) else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 2

    def headerData(self, section: int, _: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return (tr("Key"), tr("Value"))[section] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if not index.isValid() or role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        node = self._node(index)
        text = node.summary if index.column() else node.name
        return one_line(text) if role == _Role.DisplayRole else tooltip(text)
