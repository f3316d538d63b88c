"""Making the Tab key follow what is on the screen."""

from collections.abc import Iterator, Sequence
from functools import cmp_to_key
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget


def chain_focus(container: QWidget) -> None:
    """Qt's own order is that of creation, which parts that are built later upset."""
    stops = [each for each in _in_reading_order(container) if _takes_tab(each)]
    for first, second in pairwise(stops):
        QWidget.setTabOrder(first, second)


def _takes_tab(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and widget.focusProxy() is None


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
