"""The servers as the window last showed them, painted while the rest of it loads."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSettings, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.theme import colors, font

_KEY = "last_seen"
_MOST_ROWS = 30
_RAIL_WIDTH, _LIST_WIDTH = 168, 340
_AS_TEXT = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


def remember(state: QSettings, heading: str, rows: Sequence[tuple[str, str]]) -> None:
    """Stored as worded, so that painting them needs no translations."""
    lines = [heading, *("\t".join(row) for row in rows[:_MOST_ROWS])]
    state.setValue(_KEY, "\n".join(lines))


class LastSeen(QWidget):
    """All in grey, since none of it is known to be true."""

    painted = Signal()

    def __init__(self, state: QSettings) -> None:
        super().__init__()
        self._heading, *lines = str(state.value(_KEY, "")).split("\n")
        self.rows = [line.partition("\t")[::2] for line in lines]
        self.setAccessibleName(self._heading)

    def paintEvent(self, event: QPaintEvent) -> None:
        line, edge = self.fontMetrics().height(), QColor(colors().line)
        with QPainter(self) as painter:
            painter.fillRect(0, 0, _RAIL_WIDTH, self.height(), QColor(colors().rail))
            for left in (_RAIL_WIDTH, _RAIL_WIDTH + _LIST_WIDTH):
                painter.fillRect(left - 1, 0, 1, self.height(), edge)
            painter.setFont(font(1.08, bold=True))
            painter.drawText(QRect(18, 20, _RAIL_WIDTH, line), _AS_TEXT, "Hermes Desktop")
            painter.setPen(QColor(colors().muted))
            area = QRect(_RAIL_WIDTH + 14, 0, _LIST_WIDTH - 28, line)
            painter.setFont(font())
            painter.drawText(area.translated(0, 20), _AS_TEXT, self._heading)
            for number, (name, facts) in enumerate(self.rows):
                top = line + 40 + number * (2 * line + 26)
                painter.fillRect(_RAIL_WIDTH, top, _LIST_WIDTH, 1, edge)
                painter.setFont(font(bold=True))
                painter.drawText(area.translated(0, top + 12), _AS_TEXT, name)
                painter.setFont(font())
                painter.drawText(area.translated(0, top + 16 + line), _AS_TEXT, facts)
        self.painted.emit()
