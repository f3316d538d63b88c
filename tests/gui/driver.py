"""Using the window as a person does: by what it says, with mouse and keys."""

import asyncio
import contextlib
import time

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QTabBar,
    QWidget,
)

from hermes_desktop.gui.app import opened
from hermes_desktop.gui.text import translate
from hermes_desktop.gui.widgets.row_list import RowList, action_area, switch_area
from hermes_desktop.gui.widgets.table import Table
from hermes_desktop.gui.widgets.texts import Block
from tests.support.panel import write_config
from tests.support.waiting import LIMIT

LEFT = Qt.MouseButton.LeftButton
CTRL = Qt.KeyboardModifier.ControlModifier


async def until(condition, explain=lambda: ""):
    """Qt's own waits run a nested loop, which would stall the service's tasks."""
    deadline = time.monotonic() + LIMIT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Never happened. {explain()}"
        await asyncio.sleep(0.02)
    return result


class Driver:
    def __init__(self, root):
        self.root = root

    @property
    def api(self):
        """For playing the agent, and for checking what the service really holds."""
        return self.root.session.api

    def all(self, kind):
        return [each for each in self.root.findChildren(kind) if each.isVisible()]

    def text(self):
        texts = [each.text() for kind in (QLabel, Block) for each in self.all(kind)]
        return "\n".join(texts + [each.toPlainText() for each in self.all(QPlainTextEdit)])

    def marked(self):
        return [run.text for block in self.all(Block) for run in block.runs if run.marked]

    async def until(self, condition):
        return await until(condition, self.text)

    async def sees(self, words):
        await self.until(lambda: words in self.text())

    async def stops_seeing(self, words):
        await self.until(lambda: words not in self.text())

    async def find(self, kind, name):
        def named():
            for each in self.all(kind):
                caption = each.text() if isinstance(each, QAbstractButton) else None
                if name in (each.accessibleName(), caption) and each.isEnabled():
                    return [each]
            return None

        return (await self.until(named))[0]

    async def click(self, name):
        target = await self.find(QAbstractButton, name)
        for area in self.all(QScrollArea):
            if area.isAncestorOf(target):
                area.ensureWidgetVisible(target)
        # A check box takes clicks on its words only, not on the room beside them.
        QTest.mouseClick(target, LEFT, pos=QPoint(12, target.height() // 2))

    def finish_double_click(self, point):
        """Its second click, on whatever is at that point of the screen by now."""
        target = self.root.childAt(self.root.mapFromGlobal(point))
        kinds = QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseButtonRelease
        for kind, held in zip(kinds, (LEFT, Qt.MouseButton.NoButton), strict=True):
            place = target.mapFromGlobal(point)
            QApplication.sendEvent(
                target, QMouseEvent(kind, place, point, LEFT, held, Qt.KeyboardModifier.NoModifier)
            )

    async def place_of(self, name):
        target = await self.find(QAbstractButton, name)
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return target.mapToGlobal(target.rect().center())

    async def type(self, name, text):
        field = await self.find(QLineEdit, name)
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        return field

    async def pick(self, name, text):
        box = await self.find(QComboBox, name)
        await self.until(lambda: box.findText(text) >= 0)
        QTest.keyClick(box, Qt.Key.Key_Home)
        for _ in range(box.findText(text)):
            QTest.keyClick(box, Qt.Key.Key_Down)

    async def tab(self, title):
        def found():
            bars = self.all(QTabBar)
            return [(b, i) for b in bars for i in range(b.count()) if b.tabText(i) == title]

        [(bar, index)] = await self.until(found)
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())

    async def press(self, key, modifiers=Qt.KeyboardModifier.NoModifier):
        self.root.activateWindow()
        await self.until(self.root.isActiveWindow)
        QTest.keyClick(self.root.focusWidget() or self.root, key, modifiers)

    async def dialog(self, title):
        def found():
            modal = QApplication.activeModalWidget()
            return modal if modal and title in modal.windowTitle() else None

        return Driver(await self.until(found))

    async def menu(self, text):
        menu = await self.until(QApplication.activePopupWidget)
        assert isinstance(menu, QMenu)
        menu.setActiveAction(next(each for each in menu.actions() if each.text() == text))
        QTest.keyClick(menu, Qt.Key.Key_Return)

    async def context_menu(self, name, text):
        """Of a list's current row, by the menu key."""
        asked = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
        QApplication.sendEvent(await self.find(RowList, name), asked)
        await self.menu(text)

    async def undo(self, change):
        await self.sees(f"Last change: {change}")
        await self.click("Undo change")
        await (await self.dialog("Undo")).click("Undo")
        await self.no_dialog()

    async def paste(self, name, text):
        QApplication.clipboard().setText(text)
        QTest.keyClick(await self.find(QPlainTextEdit, name), Qt.Key.Key_V, CTRL)

    async def name_file(self, title, path):
        name = (await self.dialog(title)).root.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)

    def table(self, name):
        models = [each.model() for each in self.all(Table) if each.accessibleName() == name]
        return [
            [model.index(row, column).data() for column in range(model.columnCount())]
            for model in models
            for row in range(model.rowCount())
        ]

    async def no_dialog(self):
        await self.until(lambda: QApplication.activeModalWidget() is None)

    def rows(self, name):
        """What a list's rows say, by title, as a screen reader is told."""
        said = {}
        for view in self.all(RowList):
            if view.accessibleName() == name:
                for number in range(view.model().rowCount()):
                    index = view.model().index(number, 0)
                    said[index.data()] = index.data(Qt.ItemDataRole.AccessibleTextRole)
        return said

    def current(self, name):
        views = (view for view in self.all(RowList) if view.accessibleName() == name)
        return next((view.currentIndex().data() for view in views), None)

    async def row_says(self, name, title, words=""):
        await until(
            lambda: title in self.rows(name) and words in self.rows(name)[title],
            lambda: f"{self.rows(name)}\n{self.text()}",
        )

    async def click_row(self, name, title, part=None):
        await self.row_says(name, title)
        view = await self.find(RowList, name)
        index = view.model().index(list(self.rows(name)).index(title), 0)
        view.scrollTo(index)
        area, row = view.visualRect(index), view.rows.row_at(index)
        parts = {"switch": switch_area(area, row), "button": action_area(area, row)}
        spot = parts[part] if part else area.adjusted(0, 0, -area.width() // 2, 0)
        QTest.mouseClick(view.viewport(), LEFT, pos=spot.center())

    def unnamed_controls(self):
        kinds = (QAbstractButton, QLineEdit, QComboBox, QPlainTextEdit, RowList, QTabBar, Table)
        return [
            each
            for each in self.all(QWidget)
            if isinstance(each, kinds)
            and not each.accessibleName()
            and not (isinstance(each, QAbstractButton) and each.text())
        ]


@contextlib.asynccontextmanager
async def window_on(
    home, servers=None, *, in_process=True, skip_first_run=True, page="Servers", **sections
):
    if servers is not None:
        write_config(home, servers, **sections)
    async with opened(home, in_process=in_process, skip_first_run=skip_first_run) as window:
        user = Driver(window)
        if page:
            await user.click(translate(page))
        await user.until(window.session.online.is_set)
        yield user
