"""The rail of pages on the left."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QMenu, QWidget

from hermes_desktop.gui import icons
from hermes_desktop.gui.text import tooltip, tr, tr_n
from hermes_desktop.gui.theme import Tone, colors, font
from hermes_desktop.gui.widgets.basic import column, label
from hermes_desktop.gui.widgets.menus import Command
from hermes_desktop.gui.widgets.paint import Run, draw_box, draw_caption, draw_runs


class RailButton(QAbstractButton):
    def __init__(self, text: str, icon: str) -> None:
        super().__init__()
        self._icon = icon
        self.badge = 0
        self.setText(text)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_badge(self, count: int) -> None:
        self.badge = count
        self.setAccessibleDescription(tr_n("{n} waits", "{n} wait", count) if count else "")
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(151, self.fontMetrics().height() + 16)

    def paintEvent(self, event: QPaintEvent) -> None:
        chosen, area = self.isChecked(), self.rect()
        fill = colors().info_line if chosen else colors().line if self.underMouse() else None
        focus = colors().ink(Tone.INFO) if self.hasFocus() else None
        with QPainter(self) as painter:
            draw_box(painter, area, 6, QColor(fill) if fill else None, focus)
            words = Run(self.text(), Tone.INFO if chosen else Tone.PLAIN, bold=chosen)
            ink = colors().info if chosen else colors().muted
            top = (area.height() - icons.SIZE.height()) // 2
            painter.drawPixmap(10, top, icons.picture(self._icon, ink, self.devicePixelRatioF()))
            draw_runs(painter, area.adjusted(35, 0, -10, 0), [words], font())
            if self.badge:
                count = str(self.badge) if self.badge < 100 else "99+"
                width = self.fontMetrics().horizontalAdvance(count) + 13
                pill = QRect(area.right() - 9 - width, area.center().y() - 8, width, 18)
                draw_box(painter, pill, 9, colors().ink(Tone.WARN))
                draw_caption(painter, pill, count, QColor(colors().page), font(0.85))


def _button_for(command: Command) -> RailButton:
    made = RailButton(command.text, command.icon)
    made.setToolTip(
        tooltip(QKeySequence(command.keys).toString(QKeySequence.SequenceFormat.NativeText))
    )
    made.clicked.connect(lambda: command.run())
    return made


class Rail(QFrame):
    def __init__(self, menu: QMenu, machine: QWidget, *extras: Command) -> None:
        super().__init__()
        self.setObjectName("rail")
        self._menu = menu
        self._pages = column(spacing=3)
        self._opener = _button_for(Command(tr("Menu"), self.open_menu, "menu", "F10"))
        title = label("Hermes Desktop", scale=1.08, bold=True)
        title.setContentsMargins(10, 0, 0, 0)
        foot = column(*map(_button_for, extras), self._opener, spacing=3)
        self.setLayout(column(title, 4, machine, 4, self._pages, None, foot, margins=(8, 20, 8, 8)))

    def add_page(self, command: Command) -> RailButton:
        made = _button_for(command)
        made.setCheckable(True)
        made.setAutoExclusive(True)
        # A screen reader toggles such a button, and does not click it.
        made.toggled.connect(lambda on: command.run() if on else None)
        self._pages.addWidget(made)
        return made

    def open_menu(self) -> None:
        corner = self._opener.mapToGlobal(self._opener.rect().topLeft())
        corner.setY(corner.y() - self._menu.sizeHint().height())
        self._menu.popup(corner)
