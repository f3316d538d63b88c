"""What a screen reader, the Tab key and the eye would miss in a window."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from hermes_desktop.gui.widgets.texts import Block

Role = QAccessible.Role
_MOST_STOPS = 300
_NO_ROLE = (Role.NoRole, Role.Client, Role.Border, Role.Pane)
_NEED_A_NAME = (Role.Button, Role.CheckBox, Role.RadioButton, Role.ComboBox, Role.EditableText)
_NEED_A_NAME += (Role.List, Role.Tree, Role.PageTabList, Role.ProgressBar, Role.Dialog)
_CONTROLS = (QAbstractButton, QLineEdit, QComboBox, QPlainTextEdit, QAbstractItemView, QTabBar)


def faults(root):
    QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    return [*_unspoken(root), *_beyond_tab(root), *_squashed(root)]


def _shown(root):
    return [
        each for each in root.findChildren(QWidget) if each.isVisible() and each.window() is root
    ]


def _said(widget):
    name = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    return f"{type(widget).__name__} {name[:50]!r} in {type(widget.parentWidget()).__name__}"


def _nodes(node):
    """Rows have no widget. Their words come from the models, which `Driver.rows` reads."""
    yield node
    if not isinstance(node.object(), QAbstractItemView | QComboBox):
        for child in map(node.child, range(node.childCount())):
            if child and isinstance(child.object(), QWidget) and not child.state().invisible:
                yield from _nodes(child)


def _unspoken(root):
    for node in _nodes(QAccessible.queryAccessibleInterface(root)):
        widget, role, name = node.object(), node.role(), node.text(QAccessible.Text.Name)
        is_empty = isinstance(widget, Block) and not widget.text()
        if not name and not is_empty and (role in _NEED_A_NAME or _is_a_stop(widget)):
            yield f"No name: {_said(widget)}"
        if role in _NO_ROLE and (name or _is_a_stop(widget)) and not widget.findChildren(QWidget):
            yield f"No role: {_said(widget)}"
        if isinstance(widget, QAbstractButton) and node.state().checked != widget.isChecked():
            yield f"No state: {_said(widget)}"


def _is_a_stop(widget):
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()


def _beyond_tab(root):
    before, stops = root.focusWidget(), set()
    for _ in range(_MOST_STOPS):
        QTest.keyClick(left := root.focusWidget() or root, Qt.Key.Key_Tab)
        # In the manual, Tab first goes through the page's links.
        if root.focusWidget() in stops - {left}:
            break
        stops.add(root.focusWidget())
    if before:
        before.setFocus()
    for each in _shown(root):
        is_part = isinstance(each, QHeaderView) or isinstance(each.parent(), _CONTROLS)
        if isinstance(each, _CONTROLS) and each.isEnabled() and not is_part and each not in stops:
            yield f"Tab misses: {_said(each)}"


def _squashed(root):
    for each in _shown(root):
        if isinstance(each, Block) or (isinstance(each, QLabel) and each.wordWrap()):
            needed = each.heightForWidth(each.width()) if each.text() else 0
        elif isinstance(each, QAbstractButton | QLineEdit | QComboBox):
            needed = min(each.minimumSizeHint().height(), each.maximumHeight())
        else:
            continue
        if each.height() < needed:
            yield f"Squashed to {each.height()} of {needed}: {_said(each)}"
