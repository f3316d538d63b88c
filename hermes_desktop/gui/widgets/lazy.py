"""Building a page only when it is first seen."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.widgets.basic import column

_W = TypeVar("_W", bound=QWidget)


class Lazy(QWidget, Generic[_W]):
    def __init__(self, build: Callable[[], _W]) -> None:
        super().__init__()
        self._build = build
        self._content: _W | None = None
        self._box = column()
        self.setLayout(self._box)

    def content(self) -> _W:
        if self._content is None:
            self._content = self._build()
            self._box.addWidget(self._content)
            self.setFocusProxy(self._content)
            self._content.show()
        return self._content

    def showEvent(self, event: QShowEvent) -> None:
        self.content()
