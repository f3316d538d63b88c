"""A switch that shows what the service says, not what was last clicked."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from hermes_desktop.gui.theme import Tone, colors
from hermes_desktop.gui.widgets.basic import column, paragraph, row
from hermes_desktop.gui.widgets.paint import SWITCH, draw_box, draw_switch


class Switch(QCheckBox):
    def __init__(self, name: str, on_request: Callable[[bool], object]) -> None:
        super().__init__()
        self._on_request = on_request
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.toggled.connect(self._ask_instead)

    def setChecked(self, on: bool) -> None:
        with QSignalBlocker(self):
            super().setChecked(on)

    def _ask_instead(self, on: bool) -> None:
        """A screen reader's Toggle sets the state itself, without a click."""
        self.setChecked(not on)
        self._on_request(on)

    def nextCheckState(self) -> None:
        self._on_request(not self.isChecked())

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def sizeHint(self) -> QSize:
        return SWITCH + QSize(6, 6)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            draw_switch(painter, QRect(QPoint(3, 3), SWITCH), self.isChecked())
            if self.hasFocus():
                draw_box(painter, self.rect(), self.height() / 2, None, colors().ink(Tone.INFO))


class Option(QWidget):
    """A switch with its name and what it does."""

    def __init__(self, name: str, meaning: str, on_request: Callable[[bool], object]) -> None:
        super().__init__()
        self.switch = Switch(name, on_request)
        self.switch.setAccessibleDescription(meaning)
        words = column(paragraph(name, muted=False), paragraph(meaning), spacing=2)
        layout = row(words, self.switch, spacing=16)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def set(self, on: bool) -> None:
        self.switch.setChecked(on)
