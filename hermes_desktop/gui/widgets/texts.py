"""Widgets for text from elsewhere. They take runs of plain text and never parse markup."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QPainter,
    QPaintEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextOption,
)
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QSizePolicy, QTextEdit

from hermes_desktop.gui.text import tooltip, visible
from hermes_desktop.gui.theme import Tone, colors, font
from hermes_desktop.gui.widgets.paint import (
    Run,
    chip_size,
    draw_chips,
    draw_runs,
    plain,
    runs_width,
)

_FRAME_AND_PADDING = 18


def _as_runs(parts: Iterable[Run | str]) -> tuple[Run, ...]:
    return tuple(Run(part) if isinstance(part, str) else part for part in parts)


def _write(document: QTextDocument, runs: Iterable[Run], limit: int, leading: int = 0) -> None:
    document.clear()
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    spacing = QTextBlockFormat()
    spacing.setLineHeight(leading, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    cursor.setBlockFormat(spacing)
    for run in runs:
        cursor.insertText(visible(run.text, limit), _style(run))
    cursor.endEditBlock()


def _style(run: Run) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(colors().ink(Tone.PLAIN if run.marked else run.tone))
    if run.bold:
        style.setFontWeight(QFont.Weight.Bold)
    if run.marked:
        style.setBackground(colors().fill(run.tone))
        style.setFontUnderline(not run.struck)
        style.setUnderlineColor(colors().ink(run.tone))
    style.setFontStrikeOut(run.struck)
    return style


class Line(QLabel):
    """One line that elides instead of widening its parent. It is a label for a screen reader."""

    def __init__(self, *parts: Run | str, scale: float = 1) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.runs: tuple[Run, ...] = ()
        self.setFont(font(scale))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.set(*parts)

    def set(self, *parts: Run | str) -> None:
        self.runs = _as_runs(parts)
        self.setAccessibleName(visible(self.text(), 600))
        self.setToolTip(tooltip(self.text()))
        self.updateGeometry()
        self.update()

    def text(self) -> str:
        return plain(self.runs)

    def sizeHint(self) -> QSize:
        return QSize(runs_width(self.runs, self.font()), self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_runs(painter, self.rect(), self.runs, self.font())


class Chips(Line):
    def text(self) -> str:
        return ", ".join(run.text for run in self.runs)

    def sizeHint(self) -> QSize:
        width = sum(chip_size(run.text).width() + 6 for run in self.runs)
        return QSize(width, chip_size("").height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_chips(painter, self.rect(), self.runs)


class Block(QTextEdit):
    """Selectable text, as tall as it needs to be. Unlike a label, it wraps inside long words."""

    def __init__(self, *parts: Run | str, scale: float = 1, mono: bool = False) -> None:
        super().__init__()
        self.runs: tuple[Run, ...] = ()
        self._heights: dict[int, int] = {}
        self.setObjectName("block")
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setFont(font(scale * (0.92 if mono else 1), mono=mono))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(0)
        # Layouts ask about widths that the shown document does not have.
        self._ruler = self.document().clone(self)
        self._ruler.setDocumentMargin(0)
        self._ruler.setUndoRedoEnabled(False)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.set(*parts)

    def set(self, *parts: Run | str) -> None:
        if (runs := _as_runs(parts)) != self.runs:
            self.runs = runs
            self.setAccessibleName(visible(plain(runs), 600))
            self._fill()

    def text(self) -> str:
        return self.toPlainText()

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            self._ruler.setDefaultFont(self.font())
            self._ruler.setTextWidth(width)
            self._heights[width] = math.ceil(self._ruler.size().height())
        return self._heights[width]

    def sizeHint(self) -> QSize:
        return QSize(240, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange and self.runs:
            self._fill()

    def _fill(self) -> None:
        for document in (self.document(), self._ruler):
            _write(document, self.runs, 20_000, leading=2)
        self._heights.clear()
        self.updateGeometry()


class CodeEdit(QPlainTextEdit):
    """Fixed-width text that Tab moves on from."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setFont(font(0.92, mono=True))

    def set_height_in_lines(self, lines: int) -> None:
        self.setFixedHeight(self.fontMetrics().lineSpacing() * lines + _FRAME_AND_PADDING)


class CodeView(CodeEdit):
    """Scrolling fixed-width text: a diff, a schema, a log."""

    def __init__(self, name: str, *parts: Run | str) -> None:
        super().__init__(name)
        self._runs: tuple[Run, ...] = ()
        self._colors = colors()
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.set(*parts)

    def set(self, *parts: Run | str) -> None:
        self._runs = _as_runs(parts)
        self._fill()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange and self._runs and self._colors != colors():
            scrolled = self.verticalScrollBar().value()
            self._fill()
            self.verticalScrollBar().setValue(scrolled)

    def _fill(self) -> None:
        self._colors = colors()
        _write(self.document(), self._runs, 500_000)
