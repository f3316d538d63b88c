"""Commands, which menus and the palette both offer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QMenu, QWidget

from hermes_desktop.gui.icons import icon
from hermes_desktop.gui.text import no_mnemonic


class Command(NamedTuple):
    text: str
    run: Callable[[], object]
    icon: str = ""
    keys: str = ""
    checked: bool | None = None


def copying(text: str, copied: str) -> Command:
    return Command(text, lambda: QApplication.clipboard().setText(copied), "copy")


def add_command(menu: QMenu, command: Command) -> QAction:
    action = menu.addAction(no_mnemonic(command.text))
    action.triggered.connect(lambda: command.run())
    action.setCheckable(command.checked is not None)
    action.setChecked(bool(command.checked))
    return action


def pop_up(owner: QWidget, at: QPoint, commands: Sequence[Command | None]) -> None:
    """None is a dividing line."""
    if not any(commands):
        return
    menu = QMenu(owner)
    menu.aboutToHide.connect(menu.deleteLater)
    for command in commands:
        if command is None:
            menu.addSeparator()
        elif command.icon:
            add_command(menu, command).setIcon(icon(command.icon))
        else:
            add_command(menu, command)
    menu.popup(at)


def pop_up_below(button: QWidget, commands: Sequence[Command | None]) -> None:
    pop_up(button, button.mapToGlobal(button.rect().bottomLeft()), commands)


def pop_up_for_row(
    view: QAbstractItemView, event: QContextMenuEvent, commands: Sequence[Command | None]
) -> None:
    if event.reason() is QContextMenuEvent.Reason.Keyboard:
        middle = view.visualRect(view.currentIndex()).center()
        pop_up(view, view.viewport().mapToGlobal(middle), commands)
    elif view.indexAt(event.pos()).isValid():
        pop_up(view, event.globalPos(), commands)
