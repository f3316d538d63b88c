"""A small painted plot over time."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLabel, QSizePolicy

from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone, colors, font
from hermes_desktop.gui.widgets.paint import Run, draw_box, draw_runs

SLOTS = 48


class Plot(QLabel):
    """To a screen reader it is a label, with its figure as the description."""

    def __init__(self, title: str, tone: Tone, word: Callable[[float], str], *, bars: bool) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self._title, self._tone, self._word, self._bars = title, tone, word, bars
        self._values: Mapping[int, float] = {}
        self._figure = self._start = ""
        self.setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set(self, values: Mapping[int, float], figure: str, start: str) -> None:
        """`values` are by slot, from 0 to `SLOTS`, which is now."""
        self._values, self._figure, self._start = values, figure, start
        self.setAccessibleDescription(figure)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(180, self.fontMetrics().height() * 2 + 76)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        inner, line = self.rect().adjusted(12, 8, -12, -6), self.fontMetrics().height()
        head = QRect(inner.left(), inner.top(), inner.width(), line)
        foot = QRect(inner.left(), inner.bottom() - line + 2, inner.width(), line)
        area = QRectF(inner.adjusted(0, line + 8, 0, -line))
        peak = max(self._values.values(), default=0)
        with QPainter(self) as painter:
            draw_box(painter, self.rect(), 8, None, QColor(colors().line))
            words = Run(f"{self._title} ", Tone.MUTED), Run(self._figure, bold=True)
            head.setLeft(draw_runs(painter, head, words, font(0.93)) + 8)
            draw_runs(painter, foot, [Run(self._start, Tone.MUTED)], font(0.8))
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(foot, right, tr("now"))
            highest = tr("peak {value}").format(value=self._word(peak))
            if peak and painter.fontMetrics().horizontalAdvance(highest) <= head.width():
                painter.drawText(head, right, highest)
            painter.fillRect(area.adjusted(0, area.height(), 0, 1), QColor(colors().outline))
            if peak:
                self._draw_values(painter, area, peak)

    def _draw_values(self, painter: QPainter, area: QRectF, peak: float) -> None:
        step, ink = area.width() / (SLOTS + 1), colors().ink(self._tone)
        points = [
            QPointF(area.left() + (slot + 0.5) * step, area.bottom() - value / peak * area.height())
            for slot, value in sorted(self._values.items())
            if value or not self._bars
        ]
        if self._bars:
            for top in points:
                height = max(area.bottom() - top.y(), 2)
                bar = QRectF(top.x() - step * 0.4, area.bottom() - height, step * 0.8, height)
                painter.fillRect(bar, ink)
            return
        painter.setPen(QPen(ink, 1.4))
        painter.drawPolyline(points)
        painter.setBrush(ink)
        for point in points:
            painter.drawEllipse(point, 1.5, 1.5)
