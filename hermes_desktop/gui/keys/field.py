"""A control under its title, with its line of help and what the reader says of it."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QScrollArea, QWidget

from hermes_desktop.gui.text import no_mnemonic, render, tooltip
from hermes_desktop.gui.theme import Tone, font
from hermes_desktop.gui.widgets.basic import column, label, paragraph
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.keys.owner import Remark


class Field(QWidget):
    def __init__(self, control: QWidget, title: str, meaning: str, paths: Sequence[str]) -> None:
        """`paths` are the keys that the control sets."""
        super().__init__()
        self.control, self.paths = control, tuple(paths)
        self._caption, self._meaning = label(), paragraph()
        self._caption.setBuddy(control)
        self._caption.setToolTip(tooltip(", ".join(paths)))
        self._meaning.setFont(font(0.9))
        self._said: Block | None = None
        # A stretch, since an aligned layout gives wrapped text too little height.
        self._box = column(self._caption, control, self._meaning, None, spacing=3)
        self.setLayout(self._box)
        self.word(title, meaning)

    def word(self, title: str, meaning: str) -> None:
        self._caption.setText(no_mnemonic(title))
        self._meaning.setText(meaning)
        self._meaning.setHidden(not meaning)
        self._describe()

    def remark(self, remarks: Sequence[Remark]) -> None:
        """Show those that are about its keys."""
        runs = remark_runs([each for each in remarks if each.path in self.paths])
        if runs and self._said is None:
            self._said = Block(scale=0.9)
            self._box.insertWidget(2, self._said)
        if self._said is not None:
            self._said.set(*runs)
            self._said.setVisible(bool(runs))
            self._describe()

    def _describe(self) -> None:
        said = self._said.text() if self._said else ""
        target = self.control.focusProxy() or self.control
        target.setAccessibleDescription(f"{said} {self._meaning.text()}".strip())


def remark_runs(remarks: Sequence[Remark]) -> list[Run]:
    runs = []
    for number, each in enumerate(remarks):
        sign, tone = ("✕", Tone.BAD) if each.blocks else ("◆", Tone.WARN)
        title, advice, _ = render(each.message)
        runs += [Run("\n")] * bool(number)
        runs.append(Run(f"{sign} {title}", tone, bold=True))
        runs.append(Run(f" · {advice}" if advice else "", tone))
    return runs


def bring_into_view(part: QWidget, control: QWidget) -> None:
    """Scroll to `part`, which may have been built just now, and give the control the keyboard."""
    above, areas = part.parentWidget(), []
    while above is not None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        areas += [above] if isinstance(above, QScrollArea) else []
        above = above.parentWidget()
    while proxy := control.focusProxy():
        control = proxy
    if not control.focusPolicy() & Qt.FocusPolicy.TabFocus:
        inside = (*control.findChildren(QLineEdit), *control.findChildren(QAbstractButton))
        control = next((each for each in inside if each.isVisibleTo(control)), control)
    control.setFocus(Qt.FocusReason.ShortcutFocusReason)
    for area in areas:
        area.ensureWidgetVisible(part, 0, 60)
