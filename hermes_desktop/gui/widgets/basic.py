"""Labels, buttons and layouts, made the same way everywhere."""

from collections.abc import Callable
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from hermes_desktop.gui import icons
from hermes_desktop.gui.text import no_mnemonic, tooltip, tr
from hermes_desktop.gui.theme import colors, font

Part = QWidget | QLayout | int | None
"""In a layout, a number is a gap and None is a stretch."""
Kind = Literal["plain", "primary", "quiet"]
Margins = tuple[int, int, int, int]
_READING_WIDTH = 760
_Box = TypeVar("_Box", bound=QBoxLayout)


def label(text: str = "", *, scale: float = 1, bold: bool = False, muted: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setFont(font(scale, bold=bold))
    if muted:
        made.setProperty("tone", "muted")
    return made


def page_title(text: str) -> QLabel:
    return label(text, scale=1.54, bold=True)


def heading(text: str) -> QLabel:
    made = label(text, scale=0.93, bold=True, muted=True)
    made.setContentsMargins(0, 6, 0, 0)
    return made


def paragraph(text: str = "", *, muted: bool = True) -> QLabel:
    made = label(text, muted=muted)
    made.setWordWrap(True)
    return made


class _Button(QPushButton):
    _pressed_at: int | None = None
    icon_name = ""

    def tint(self) -> None:
        if self.icon_name:
            inks = {"primary": "white", "quiet": colors().info}
            gap = 4 if self.text() else 0
            self.setIcon(icons.icon(self.icon_name, inks.get(self.property("kind")), gap))
            self.setIconSize(icons.SIZE + QSize(gap, 0))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange:
            self.tint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.timestamp()
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click may have been on another button, whose place this one has just taken.
        first = self._pressed_at
        if first is not None and event.timestamp() - first <= QApplication.doubleClickInterval():
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Otherwise Enter on a focused Cancel would press the dialog's default button.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(
    text: str,
    on_click: Callable[[], object],
    kind: Kind = "plain",
    icon: str = "",
) -> QPushButton:
    made = _Button(no_mnemonic(text))
    made.setProperty("kind", kind)
    made.icon_name = icon
    made.tint()
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    made.clicked.connect(lambda: on_click())
    return made


def icon_button(name: str, on_click: Callable[[], object], icon: str) -> QPushButton:
    made = button("", on_click, icon=icon)
    made.setObjectName("square")
    made.setAccessibleName(name)
    made.setToolTip(tooltip(name))
    return made


def explain(widget: QWidget, meaning: str) -> None:
    """For the pointer and for a screen reader."""
    widget.setToolTip(tooltip(meaning))
    widget.setAccessibleDescription(meaning)


def line_edit(name: str, placeholder: str = "", *, secret: bool = False) -> QLineEdit:
    made = QLineEdit()
    made.setAccessibleName(name)
    made.setPlaceholderText(placeholder)
    made.setMaxLength(2**24)  # Qt's default silently cuts a long paste.
    if secret:
        made.setEchoMode(QLineEdit.EchoMode.Password)
    return made


def search_box(name: str, on_change: Callable[[], object]) -> QLineEdit:
    made = line_edit(name, name)
    made.setObjectName("search")  # The Find shortcut looks for this.
    made.textChanged.connect(lambda: on_change())
    return made


def check_box(text: str) -> QCheckBox:
    return QCheckBox(no_mnemonic(text))


def progress_bar(name: str) -> QProgressBar:
    """It starts as one of unknown length."""
    made = QProgressBar()
    made.setAccessibleName(name)
    made.setRange(0, 0)
    made.setTextVisible(False)
    made.setFixedHeight(6)
    return made


def captioned(field: QWidget, *beside: QWidget) -> QVBoxLayout:
    """A field under its accessible name."""
    caption = label(no_mnemonic(field.accessibleName()))
    caption.setBuddy(field)
    return column(caption, row(field, *beside) if beside else field, spacing=4)


def rule() -> QWidget:
    made = QFrame()
    made.setObjectName("rule")
    made.setFixedHeight(1)
    return made


def row(*parts: Part, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margins)


def _fill(box: _Box, parts: tuple[Part, ...], spacing: int, margins: Margins) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    add(box, *parts)
    return box


def add(box: QBoxLayout, *parts: Part) -> None:
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part, 1 if isinstance(part, _Filler) else 0)


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def clear(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            clear(inner)


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setAccessibleName(tr("Details"))  # Tab stops here, so that the arrow keys can scroll.
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidgetResizable(True)
    area.setWidget(holder(layout))
    return area


def reading_column(layout: QLayout, margins: Margins) -> QScrollArea:
    """Scrolling content that stays narrow enough to read."""
    area = scrolling(content := column(layout, margins=margins))
    # On a widget further in, Qt would work out the height for a width that it never gets.
    if page := content.parentWidget():
        page.setMaximumWidth(_READING_WIDTH + margins[0] + margins[2])
    return area


def side_by_side(left: QWidget, right: QWidget, widths: tuple[int, int]) -> QSplitter:
    made = QSplitter()
    made.setHandleWidth(1)
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    made.setChildrenCollapsible(False)
    made.addWidget(left)
    made.addWidget(right)
    made.setSizes(list(widths))
    return made


def fill_height(widget: QWidget, least: int) -> QWidget:
    """Give `widget` the height that is left, whatever its content would like."""
    frame = _Filler()
    frame.setLayout(column(widget))
    frame.setMinimumHeight(least)
    frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
    return frame


class _Filler(QWidget):
    def hasHeightForWidth(self) -> bool:
        return False
