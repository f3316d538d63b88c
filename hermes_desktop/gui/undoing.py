"""What Undo takes back next: the config's last edit, or a change made here since then."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from hermes_desktop.gui.session import Changes, Session
from hermes_desktop.gui.text import render
from hermes_desktop.model.messages import Message
from hermes_desktop.model.views import EditResult


@dataclass(frozen=True, eq=False)
class Reversal:
    """The way back from a change that is not one edit of the config."""

    change: str
    run: Callable[[], Awaitable[bool]]
    """It asks first, and says whether it was done."""
    stands: Callable[[], object] = lambda: True
    """False once the change has been taken back in another way."""


class Undoing(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._reversals: list[Reversal] = []
        self._knows_config = self._edit_is_news = False
        self._last_edit: Message | None = None
        session.changed.connect(self._follow)
        session.edited.connect(self._edited)

    @property
    def reversal(self) -> Reversal | None:
        return self._reversals[-1] if self._reversals else None

    @property
    def change(self) -> str:
        if self.reversal:
            return self.reversal.change
        return render(self._last_edit).title if self._last_edit else ""

    @property
    def is_news(self) -> bool:
        """It was made while the window was open, and nothing else has happened since."""
        return self._session.online.is_set() and bool(self._reversals or self._edit_is_news)

    def offer(self, reversal: Reversal) -> None:
        self.withdraw_edit()
        self._reversals.append(reversal)
        self.changed.emit()

    def withdraw_edit(self) -> None:
        """The config's last edit was only a part of what happened."""
        self._notice_edit()
        self._edit_is_news = False
        self.changed.emit()

    async def take_back(self, reversal: Reversal) -> None:
        if await reversal.run():
            self._reversals = [each for each in self._reversals if each is not reversal]
            self.withdraw_edit()

    def _notice_edit(self) -> None:
        if (panel := self._session.panel) is None:
            return
        if self._knows_config and panel.undo_label != self._last_edit:
            self._reversals, self._edit_is_news = [], True
        self._knows_config, self._last_edit = True, panel.undo_label

    def _edited(self, result: EditResult) -> None:
        """Two edits in a row may have one label."""
        if result.diff:
            self._reversals, self._edit_is_news = [], True
            self.changed.emit()

    def _follow(self, changes: Changes) -> None:
        self._notice_edit()
        self._reversals = [each for each in self._reversals if each.stands()]
        self.changed.emit()
