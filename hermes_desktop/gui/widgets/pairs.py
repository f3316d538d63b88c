"""An editable list of names with values."""

from collections.abc import Container, Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.basic import button, clear, column, holder, line_edit, row
from hermes_desktop.model.messages import PanelError, say


class Pairs(QWidget):
    changed = Signal()

    def __init__(self, name_hint: str, value_hint: str, add_text: str) -> None:
        super().__init__()
        self._hints = name_hint, value_hint
        self._fields: list[tuple[QLineEdit, QLineEdit]] = []
        self._rows = column(spacing=6)
        adder = button(add_text, lambda: self._add("", "").setFocus(), "quiet")
        self.setLayout(column(self._rows, row(adder, None), spacing=2))

    def set(self, pairs: Mapping[str, str]) -> None:
        clear(self._rows)
        self._fields.clear()
        for name, value in pairs.items():
            self._add(name, value)

    def value(self) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for name_field, value_field in self._fields:
            name, value = name_field.text().strip(), value_field.text()
            if name in pairs:
                raise PanelError(say("{name} is listed twice", "Remove one row.", name=name))
            if value and not name:
                raise PanelError(say("A row has no name", "Name it, or remove the row."))
            if name:
                pairs[name] = value
        return pairs

    def conceal(self, names: Container[str]) -> None:
        modes = QLineEdit.EchoMode
        for name, value in self._fields:
            value.setEchoMode(modes.Password if name.text().strip() in names else modes.Normal)

    def _add(self, name: str, value: str) -> QLineEdit:
        first, second = (line_edit(hint, hint) for hint in self._hints)
        first.setText(name)
        second.setText(value)
        for field in (first, second):
            field.setCursorPosition(0)
            field.textChanged.connect(self.changed)

        def remove() -> None:
            self._fields.remove((first, second))
            line.hide()
            line.deleteLater()
            self.changed.emit()

        layout = row(first, second, button(tr("Remove"), remove, "quiet"))
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        line = holder(layout)
        self._fields.append((first, second))
        self._rows.addWidget(line)
        line.show()
        return first
