"""A drop-down list of values, each under its own words."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from hermes_desktop.gui.text import one_line


class Choice(QComboBox):
    def __init__(
        self, name: str, options: Mapping[str, str], on_pick: Callable[[], object] = lambda: None
    ) -> None:
        super().__init__()
        self._options: dict[str, str] = {}
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.offer(options)
        self.activated.connect(lambda: on_pick())

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling a page must not pick another value on the way.

    def value(self) -> str:
        return str(self.currentData() or "")

    def set(self, value: str) -> None:
        self.setCurrentIndex(max(self.findData(value), 0))

    def offer(self, options: Mapping[str, str]) -> None:
        if list(options.items()) != list(self._options.items()):  # The order counts too.
            chosen, self._options = self.value(), dict(options)
            self.clear()
            for value, words in options.items():
                self.addItem(one_line(words), value)
            self.set(chosen)
