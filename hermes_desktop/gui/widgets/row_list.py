"""A painted list of two-line rows, each with an optional switch and button."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone, colors, font
from hermes_desktop.gui.widgets import paint
from hermes_desktop.gui.widgets.menus import Command, copying, pop_up_for_row
from hermes_desktop.gui.widgets.paint import SWITCH, Run
from hermes_desktop.gui.widgets.row_model import Index, Row, RowFilter, RowModel

_INSET = 14
_ALONE = QItemSelectionModel.SelectionFlag.ClearAndSelect


def switch_area(area: QRect, row: Row) -> QRect:
    if row.switch is None:
        return QRect()
    left = area.right() + 1 - _INSET - SWITCH.width()
    return QRect(QPoint(left, area.center().y() - SWITCH.height() // 2 + 1), SWITCH)


def action_area(area: QRect, row: Row) -> QRect:
    if not row.action:
        return QRect()
    metrics = QFontMetrics(font())
    width, height = metrics.horizontalAdvance(row.action) + 26, metrics.height() + 15
    right = area.right() + 1 - _INSET - (0 if row.switch is None else SWITCH.width() + 10)
    return QRect(right - width, area.center().y() - height // 2 + 1, width, height)


class RowDelegate(QStyledItemDelegate):
    def __init__(self, rows: RowFilter) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, QFontMetrics(font()).height() * 2 + 26)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, area, state = self._rows.row_at(index), option.rect, option.state
        painter.save()
        if state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, colors().fill(Tone.INFO))
        painter.fillRect(area.adjusted(0, area.height() - 1, 0, 0), QColor(colors().line))
        if state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(area.adjusted(0, 0, 3 - area.width(), -1), QColor(colors().accent))
        if row.done:
            bar = QRect(area.left(), area.bottom() - 2, round(area.width() * row.done), 3)
            painter.fillRect(bar, QColor(colors().accent))
        switch, action = switch_area(area, row), action_area(area, row)
        if row.switch is not None:
            paint.draw_switch(painter, switch, row.switch)
        if row.action:
            paint.draw_box(painter, action, 6, QColor(colors().page), QColor(colors().outline))
            paint.draw_caption(painter, action, row.action, colors().ink(Tone.PLAIN), font())
        words = area.adjusted(_INSET, 9, -_INSET, -9)
        if controls := switch.united(action):
            words.setRight(controls.left() - 8)
        self._paint_words(painter, words, row)
        painter.restore()

    def _paint_words(self, painter: QPainter, area: QRect, row: Row) -> None:
        upper = area.adjusted(0, 0, 0, -area.height() // 2)
        lower = area.adjusted(0, area.height() // 2, 0, 0)
        # The first chip is the one that matters most, so a long title gives way to it.
        kept = row.chips and not row.minor_chips
        reserved = paint.chip_size(row.chips[0].text).width() + 7 if kept else 0
        title = Run(row.title, Tone.MUTED if row.dimmed else Tone.PLAIN, bold=True)
        end = paint.draw_runs(painter, upper.adjusted(0, 0, -reserved, 0), [title], font(1.02))
        upper.setLeft(end + 6)
        paint.draw_chips(painter, upper, row.chips)
        crowded = row.brief and paint.runs_width(row.subtitle, font(0.93)) > lower.width()
        paint.draw_runs(painter, lower, row.brief if crowded else row.subtitle, font(0.93))


class RowList(QListView):
    """Space flips the current row's switch, and Enter presses its button."""

    chosen = Signal()
    switched = Signal(object, bool)
    several_switched = Signal(list, bool)
    actioned = Signal(object)
    entered_row = Signal()
    """Enter was pressed on a row that has no button."""
    left = Signal()
    """The pointer has left, so rows may move again."""

    def __init__(self, name: str, key: Callable[[Any], str], present: Callable[[Any], Row]) -> None:
        super().__init__()
        self.source = RowModel(key, present, self)
        self.rows = RowFilter(self.source, self)
        self.placeholder = ""
        self._commands: Callable[[list[Any]], Sequence[Command | None]] = self._row_commands
        self._given: Sequence[Any] = ()
        self._updating = False
        self._pressed: tuple[str, str] | None = None
        self.setAccessibleName(name)
        self.setModel(self.rows)
        self.setItemDelegate(RowDelegate(self.rows))
        self.setUniformItemSizes(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self._current_changed)

    def offer(
        self, commands: Callable[[list[Any]], Sequence[Command | None]], *, several: bool = False
    ) -> None:
        """Give the rows a context menu of their own. `commands` gets those that are selected."""
        self._commands = commands
        if several:
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)

    def _row_commands(self, items: list[Any]) -> list[Command | None]:
        """What the row itself offers."""
        item, row = items[0], self.source.present(items[0])
        commands: list[Command | None] = []
        if row.switch is not None:
            verb = tr("Switch off") if row.switch else tr("Switch on")
            commands.append(
                Command(verb, lambda: self.switched.emit(item, not row.switch), "power")
            )
        if row.action:
            commands.append(Command(row.action, lambda: self.actioned.emit(item)))
        return [*commands, copying(tr("Copy name"), row.title)]

    def selected(self) -> list[Any]:
        """In the order shown. It is the current row while none is marked."""
        indexes = sorted(self.selectedIndexes(), key=QModelIndex.row) or [self.currentIndex()]
        return [self.rows.item(index) for index in indexes if index.isValid()]

    def current(self) -> Any:
        index = self.currentIndex()
        return self.rows.item(index) if index.isValid() else None

    def current_key(self) -> str | None:
        item = self.current()
        return None if item is None else self.source.key(item)

    def index_of(self, key: str | None) -> QModelIndex:
        for row, item in enumerate(self.source.items):
            if self.source.key(item) == key:
                return self.rows.mapFromSource(self.source.index(row))
        return QModelIndex()

    def choose(self, key: str | None) -> bool:
        index = self.index_of(key)
        if index.isValid():
            self._make_current(index)
        return index.isValid()

    def set_items(self, items: Sequence[Any]) -> None:
        if items is not self._given:
            self._given = items
            self._keeping_choice(lambda: self.source.set_items(items))
        self.viewport().update()

    def set_filter(self, accepts: Callable[[Any], bool]) -> None:
        self._keeping_choice(lambda: self.rows.set_filter(accepts))

    def _keeping_choice(self, change: Callable[[], None]) -> None:
        before = self.current_key()
        self._updating = True
        try:
            change()
            if self.current_key() != before:
                self.choose(before)
            if not self.currentIndex().isValid():
                self._make_current(self.rows.index(0, 0))
        finally:
            self._updating = False
        self.viewport().update()
        if self.current_key() != before:
            self.chosen.emit()

    def _make_current(self, index: QModelIndex) -> None:
        """Qt's own way would add to the selection if Ctrl or Shift happened to be down."""
        self.selectionModel().setCurrentIndex(index, _ALONE)

    def _current_changed(self) -> None:
        if not self._updating:
            self.chosen.emit()

    def _control_at(self, point: QPoint) -> tuple[str, str] | None:
        index = self.indexAt(point)
        if not index.isValid():
            return None
        row, area = self.rows.row_at(index), self.visualRect(index)
        key = self.source.key(self.rows.item(index))
        if row.switch is not None and switch_area(area, row).adjusted(-6, -8, 8, 8).contains(point):
            return key, "switch"
        return (key, "action") if action_area(area, row).contains(point) else None

    def _operate(self, index: QModelIndex, control: str) -> None:
        row, item = self.rows.row_at(index), self.rows.item(index)
        if control == "switch" and row.switch is not None:
            self.switched.emit(item, not row.switch)
        elif control == "action" and row.action:
            self.actioned.emit(item)
        elif control == "action":
            self.entered_row.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() is Qt.MouseButton.LeftButton
        self._pressed = self._control_at(event.position().toPoint()) if left else None
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(event)
        self._pressed = None  # The first click may have put another row under the pointer.

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        pressed, self._pressed = self._pressed, None
        if pressed and pressed == self._control_at(point):
            self._operate(self.indexAt(point), pressed[1])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and len(marked := self.selected()) > 1:
            self.several_switched.emit(marked, not self.rows.row_at(self.currentIndex()).switch)
        elif self.currentIndex().isValid() and event.key() == Qt.Key.Key_Space:
            self._operate(self.currentIndex(), "switch")
        elif self.currentIndex().isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._operate(self.currentIndex(), "action")
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if items := self.selected():
            pop_up_for_row(self, event, self._commands(items))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.left.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.rows.rowCount() == 0:
            paint.draw_placeholder(self.viewport(), self.placeholder)
