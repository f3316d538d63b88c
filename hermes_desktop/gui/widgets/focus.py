"""Making the Tab key follow what is on the screen."""

from collections.abc import Iterator, Sequence
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget


def move_focus(window: QWidget, forward: bool) -> bool:
    """Qt's own order is that of creation, which parts that are built later upset."""
    widgets = list(_in_reading_order(window))[:: 1 if forward else -1]
    focused = window.focusWidget()
    after = widgets.index(focused) + 1 if focused in widgets else 0
    reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
    for widget in widgets[after:] + widgets[:after]:
        if _takes_tab(widget):
            widget.setFocus(reason)
            return True
    return False


def _takes_tab(widget: QWidget) -> bool:
    wants = bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
    return wants and widget.isEnabled() and widget.focusProxy() is None


def _in_reading_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    for child in _children(widget):
        if child is not None:
            yield from _in_reading_order(child)


def _children(widget: QWidget) -> Sequence[QWidget | None]:
    if isinstance(widget, QTabWidget):
        return [widget.tabBar(), widget.currentWidget()]
    if isinstance(widget, QScrollArea):
        return [widget.widget()]
    direct = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    shown = [each for each in direct if each.isVisible() and not each.isWindow()]
    return sorted(shown, key=cmp_to_key(_reading_order))


def _reading_order(first: QWidget, second: QWidget) -> int:
    one, other = first.geometry(), second.geometry()
    same_row = one.top() <= other.bottom() and other.top() <= one.bottom()
    return one.left() - other.left() if same_row else one.top() - other.top()
