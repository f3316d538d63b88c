"""Banners: a cause, its advice, and a button for the next step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QVBoxLayout, QWidget

from hermes_desktop.gui.text import render
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.basic import add, button, clear, column, row
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.messages import Message

_DETAIL_LINES = 6
_DETAIL_LENGTH = 700


class Step(NamedTuple):
    text: str
    run: Callable[[], object]


@dataclass(frozen=True)
class Notice:
    tone: Tone
    title: str
    advice: str = ""
    detail: str = ""
    steps: tuple[Step, ...] = ()

    @staticmethod
    def of(message: Message, tone: Tone = Tone.BAD, *steps: Step) -> "Notice":
        return Notice(tone, *render(message), steps)

    def offering(self, *steps: Step) -> "Notice":
        return replace(self, steps=self.steps + steps)


class _Centring(QVBoxLayout):
    """Its spacers do not make the banner ask for more height."""

    def __init__(self, content: QLayout) -> None:
        super().__init__()
        self.setSpacing(0)
        add(self, None, content, None)

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation.Horizontal


class Banner(QFrame):
    def __init__(self, notice: Notice | None = None) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.notice: Notice | None = None
        self._text = Block()
        self._detail = Block(mono=True)
        self._buttons = row()
        self._captions: list[str] = []
        words = column(self._text, self._detail, spacing=4, margins=(0, 2, 0, 2))
        self.setLayout(row(_Centring(words), self._buttons, spacing=12))
        self.setContentsMargins(12, 8, 12, 8)
        self.set(notice)

    def set(self, notice: Notice | None) -> None:
        self.notice = notice
        if notice is None or self.parentWidget():
            self.setVisible(notice is not None)
        if notice is None:
            return
        shape = {Tone.BAD: "✕ ", Tone.WARN: "▲ ", Tone.GOOD: "● "}.get(notice.tone, "")
        title = Run(f"{shape}{notice.title}  " if notice.title else "", notice.tone, bold=True)
        self._text.set(title, notice.advice)
        self._detail.set(Run(_tail(notice.detail), Tone.MUTED))
        self._detail.setVisible(bool(notice.detail))
        self.setAccessibleName(self._text.text())
        if self.property("tone") != notice.tone.value:
            self.setProperty("tone", notice.tone.value)
            self.style().polish(self)
        self._offer([step.text for step in notice.steps])

    def _offer(self, captions: list[str]) -> None:
        # Buttons outlive a countdown's ticks, so that they keep the focus and a click under way.
        if captions != self._captions:
            self._captions = captions
            clear(self._buttons)
            for index, caption in enumerate(captions):
                self._buttons.addWidget(button(caption, partial(self._take, index)))

    def _take(self, index: int) -> None:
        if self.notice:
            self.notice.steps[index].run()


def _tail(detail: str) -> str:
    whole = detail.strip()
    tail = "\n".join(whole.split("\n")[-_DETAIL_LINES:])[-_DETAIL_LENGTH:]
    return tail if tail == whole else f"…{tail}"


class Banners(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._banners: list[Banner] = []
        self._box = column()
        self.setLayout(self._box)
        self.hide()

    def set(self, notices: Sequence[Notice]) -> None:
        while len(self._banners) < len(notices):
            self._banners.append(Banner())
            self._box.addWidget(self._banners[-1])
        for index, banner in enumerate(self._banners):
            banner.set(notices[index] if index < len(notices) else None)
        self.setVisible(bool(notices))
