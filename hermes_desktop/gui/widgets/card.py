"""The small cards at the top of a server's page."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from hermes_desktop.gui.theme import Tone, colors
from hermes_desktop.gui.widgets.basic import column, label, row
from hermes_desktop.gui.widgets.texts import Line


class Card(QFrame):
    def __init__(self, caption: str, *beside: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(caption)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.value = Line()
        if beside:
            self.value.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        title = label(caption, scale=0.85, muted=True)
        figure = row(self.value, *beside, spacing=6)
        self.setLayout(column(title, figure, spacing=4, margins=(12, 9, 6, 9)))


class Sparkline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._values: Sequence[float] = ()
        # It takes the room that the figure beside it leaves.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set(self, values: Sequence[float]) -> None:
        self._values = values[-24:]
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(68, 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self._values) < 2:
            return
        step = (min(self.width(), 68) - 2) / (len(self._values) - 1)
        scale = (self.height() - 4) / (max(self._values) or 1)
        points = [
            QPointF(1 + index * step, self.height() - 2 - value * scale)
            for index, value in enumerate(self._values)
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colors().ink(Tone.INFO), 1.4))
            painter.drawPolyline(points)
