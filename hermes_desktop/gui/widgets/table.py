"""A dense table of plain items, worded only when painted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QTreeView

from hermes_desktop.gui.text import one_line, tooltip
from hermes_desktop.gui.theme import colors
from hermes_desktop.gui.widgets.paint import Run, draw_placeholder
from hermes_desktop.gui.widgets.row_model import Index

Cells = Callable[[Any], Sequence[Run | str]]
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_WORDED = (_Role.DisplayRole, _Role.AccessibleTextRole, _Role.ToolTipRole, _Role.ForegroundRole)


class TableModel(QAbstractTableModel):
    def __init__(self, titles: Sequence[str], cells: Cells, parent: QObject) -> None:
        super().__init__(parent)
        self.items: Sequence[Any] = ()
        self._titles, self._cells = titles, cells

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._titles)

    def headerData(self, section: int, _: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return self._titles[section] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _WORDED or not index.isValid():
            return None
        cell = self._cells(self.items[index.row()])[index.column()]
        run = Run(cell) if isinstance(cell, str) else cell
        if role == _Role.ForegroundRole:
            return colors().ink(run.tone)
        return tooltip(run.text) if role == _Role.ToolTipRole else one_line(run.text)

    def set_items(self, items: Sequence[Any]) -> None:
        self.beginResetModel()
        self.items = items
        self.endResetModel()


class Table(QTreeView):
    chosen = Signal()

    def __init__(
        self,
        name: str,
        widths: Mapping[str, int],
        cells: Cells,
        key: Callable[[Any], object] = lambda item: item,
    ) -> None:
        """`widths` holds each column's title and its share of the width."""
        super().__init__()
        self.source = TableModel(list(widths), cells, self)
        self._placeholder = ""
        self._key, self._shares = key, list(widths.values())
        self._updating = False
        self.setAccessibleName(name)
        self.setModel(self.source)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionsMovable(False)
        self.selectionModel().currentRowChanged.connect(self._current_changed)

    def current(self) -> Any:
        index = self.currentIndex()
        return self.source.items[index.row()] if index.isValid() else None

    def set_items(self, items: Sequence[Any], placeholder: str) -> None:
        """Keeps the chosen row, and what is in sight if the user has scrolled."""
        self._placeholder = placeholder
        self.viewport().update()
        if items == self.source.items:
            return
        before, scrolled = self.current(), self.verticalScrollBar().value()
        top = self.source.items[scrolled] if 0 < scrolled < len(self.source.items) else None
        rows = {self._key(item): row for row, item in enumerate(items)}
        self._updating = True
        self.source.set_items(items)
        if before is not None and self._key(before) in rows:
            self.setCurrentIndex(self.source.index(rows[self._key(before)], 0))
        self._updating = False
        self.doItemsLayout()
        self.verticalScrollBar().setValue(0 if top is None else rows.get(self._key(top), 0))
        if self.current() != before:
            self.chosen.emit()

    def hide_column(self, column: int) -> None:
        self._shares[column] = 0
        self.hideColumn(column)

    def _current_changed(self) -> None:
        if not self._updating:
            self.chosen.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        for column, share in enumerate(self._shares):
            self.setColumnWidth(column, self.viewport().width() * share // sum(self._shares))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.source.items:
            draw_placeholder(self.viewport(), self._placeholder)
