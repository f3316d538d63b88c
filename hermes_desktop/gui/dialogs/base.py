"""What all dialogs share: a title, errors in place, and work that ends with the dialog."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from hermes_desktop.gui.text import one_line, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice, Step
from hermes_desktop.gui.widgets.basic import button, column, row
from hermes_desktop.gui.widgets.focus import move_focus
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.slow_bar import SlowBar
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.messages import Message, PanelError
from hermes_desktop.model.tasks import Tasks

_TALLEST = 600


@runtime_checkable
class _Adviser(Protocol):
    def steps_for(self, problem: Message, dialog: "Dialog") -> tuple[Step, ...]: ...


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int = 540, height: int = 0) -> None:
        super().__init__(parent)
        self._height = height
        self.setWindowTitle(one_line(title))
        self.setMinimumWidth(width)
        self._tasks = Tasks()
        self.body = column(spacing=10)
        self.error = Banner()
        self.cancel = button(tr("Cancel"), self.reject)
        self.buttons = row(None, self.cancel)
        layout = column(
            Block(Run(one_line(title), bold=True), scale=1.2),
            self.body,
            self.error,
            self.buttons,
            spacing=12,
            margins=(22, 20, 22, 18),
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._slow = SlowBar(self)

    def offer(
        self, text: str, work: Callable[[], Awaitable[object]] | None, *, default: bool = True
    ) -> QPushButton:
        """Add the main button. The dialog closes when `work` ends, unless that returns False."""

        async def submit() -> None:
            focused = self.focusWidget()
            made.setEnabled(False)
            try:
                if work is None or await work() is not False:
                    self.accept()
            finally:
                made.setEnabled(True)
                if focused is made:
                    made.setFocus()

        made = button(text, lambda: self.attempt(submit), "primary")
        self.buttons.addWidget(made)
        made.setDefault(default)
        (made if default else self.cancel).setFocus()
        return made

    def attempt(self, work: Callable[[], Awaitable[object]]) -> "asyncio.Task[None]":
        """Run `work`, and show its failure here, where the user's input still is."""

        async def guarded() -> None:
            self.error.set(None)
            try:
                with self._slow.working():
                    await work()
            except PanelError as error:
                self.error.set(
                    Notice.of(error.message, Tone.BAD, *self.steps_for(error.message, self))
                )

        return self._tasks.spawn(guarded(), "dialog action")

    def steps_for(self, problem: Message, dialog: "Dialog") -> tuple[Step, ...]:
        """The buttons that mend `problem` without leaving `dialog`. The main window knows them."""
        parent = self.parentWidget()
        above = parent.window() if parent else None
        return above.steps_for(problem, dialog) if isinstance(above, _Adviser) else ()

    def holds_edits(self) -> bool:
        """If so, Escape and the title bar's cross ask first. Cancel says what it does."""
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Cancel) and self.holds_edits():
            self._tasks.spawn(self._ask_to_discard(), "discard edits")
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.holds_edits():
            event.ignore()
            self._tasks.spawn(self._ask_to_discard(), "discard edits")
        else:
            super().closeEvent(event)

    async def _ask_to_discard(self) -> None:
        question = Dialog(self, tr("Discard what you entered?"), width=420)
        question.cancel.setText(tr("Keep editing"))
        question.offer(tr("Discard"), None, default=False)
        if await question.ask():
            self.reject()

    async def ask(self) -> bool:
        """Show the dialog until it is answered, then dispose of it."""
        closed = asyncio.Event()
        self.finished.connect(lambda: closed.set())
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.show()
        try:
            await closed.wait()
            return self.result() == QDialog.DialogCode.Accepted
        finally:
            self.hide()
            await self._tasks.close()
            self.deleteLater()

    def _fit(self, least: int) -> None:
        """Take the height that wrapped text needs, which Qt does not do for windows."""
        if layout := self.layout():
            layout.activate()
            needed = min(layout.totalHeightForWidth(self.width()), _TALLEST)
            self.resize(self.width(), max(needed, least))

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.LayoutRequest and self.isVisible():
            self._fit(self.height())
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        self._fit(self._height)
        # Tab does not stop at what a dialog says, so a screen reader is told as it opens.
        said = (each.text() for each in self.findChildren(Block) if each.isVisibleTo(self))
        words = " ".join(each for each in said if each != self.windowTitle())
        self.setAccessibleDescription(one_line(words, 600))
        super().showEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)
