import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QAbstractItemModelTester, QTest

from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList, switch_area
from hermes_desktop.gui.widgets.row_model import Row
from tests.gui.driver import LEFT, Driver


@pytest.fixture
def view(qtbot):
    made = RowList("Things", lambda item: item[0], lambda item: Row(item[0], switch=item[1]))
    qtbot.addWidget(made)
    made.show()
    return made


@pytest.mark.parametrize("minor", [False, True])
def test_only_a_minor_chip_gives_way_to_a_long_title(qtbot, minor):
    def painted(chips):
        made = RowList("Things", str, lambda title: Row(title, chips=chips, minor_chips=minor))
        qtbot.addWidget(made)
        made.resize(240, 80)
        made.set_items(["long" * 20])
        return made.grab().toImage()

    assert (painted((Run("read-only"),)) == painted(())) is minor


def test_models_stay_consistent_and_keep_the_selection_through_any_change(view):
    mode = QAbstractItemModelTester.FailureReportingMode.Warning  # Qt's warnings fail a test.
    for model in (view.source, view.rows):
        QAbstractItemModelTester(model, mode, view)
    chance, hidden = random.Random(1), ""
    for _ in range(120):
        keys = chance.sample("abcdefghij", chance.randrange(10))
        items = [
            (k, chance.random() < 0.5) for k in (sorted if chance.random() < 0.8 else list)(keys)
        ]
        before = view.current_key()
        view.set_items(items)
        if before in keys:
            assert view.current_key() == before
        if chance.random() < 0.3:
            hidden = chance.choice("abc")
            view.set_filter(lambda item, hidden=hidden: item[0] != hidden)
        shown = [view.rows.item(view.rows.index(row, 0)) for row in range(view.rows.rowCount())]
        assert shown == [item for item in items if item[0] != hidden]
        QTest.keyClick(view, chance.choice([Qt.Key.Key_Down, Qt.Key.Key_Up]))


def test_space_asks_to_flip_the_current_switch(view):
    asked = []
    view.switched.connect(lambda item, on: asked.append((item[0], on)))
    view.set_items([("a", True), ("b", False)])
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Down, Qt.Key.Key_Space):
        QTest.keyClick(view, key)
    assert asked == [("a", False), ("b", True)]


def test_a_double_click_does_not_work_the_row_that_slid_into_place(view):
    asked = []
    view.switched.connect(lambda item, _: asked.append(item[0]))
    view.set_items([("a", True), ("b", True)])
    index = view.rows.index(0, 0)
    spot = switch_area(view.visualRect(index), view.rows.row_at(index)).center()
    QTest.mouseClick(view.viewport(), LEFT, pos=spot)
    view.set_items([("b", True)])
    Driver(view).finish_double_click(view.viewport().mapToGlobal(spot))
    assert asked == ["a"]


def test_only_the_rows_in_sight_are_worded(qtbot):
    worded = set()
    view = RowList("Many", str, lambda item: worded.add(item) or Row(str(item)))
    qtbot.addWidget(view)
    view.set_items(range(1, 10_001))
    view.grab()
    assert 0 < len(worded) < 30
