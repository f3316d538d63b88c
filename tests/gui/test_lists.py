"""Context menus, several rows at once, filters and sorting."""

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.table import Figure, Table
from tests.gui.driver import CTRL, Driver, window_on
from tests.support.panel import read_config
from tests.support.servers import puppet

OFF = {"command": "nothing", "enabled": False}


def press_menu_key(view):
    QApplication.sendEvent(
        view, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
    )


async def test_several_servers_switch_in_one_change_that_one_undo_takes_back(home):
    async with window_on(home, {"a": puppet(), "b": puppet(), "c": OFF}) as user:
        before = home.config.read_text()
        await user.click_row("Servers", "a")
        await user.sees("2 of 3 connected")
        assert "Last change" not in user.text()
        await user.press(Qt.Key.Key_A, CTRL)
        press_menu_key(await user.find(RowList, "Servers"))
        await user.menu("Switch off")
        await user.sees("0 of 3 connected")
        await user.sees("Last change: Switch a, b off")
        await user.click("Undo change")
        await (await user.dialog("Undo")).click("Undo")
        await user.sees("2 of 3 connected")
        assert home.config.read_text() == before
        await user.no_dialog()

        await user.context_menu("Servers", "Remove")
        await (await user.dialog("Remove a, b, c?")).click("Remove all")
        await user.until(lambda: not read_config(home)["mcp_servers"])
        await user.undo("Remove a, b, c")
        assert home.config.read_text() == before
        await user.api.set_option(None, "hold_flagged", True)
        await user.sees('Last change: Set "Hold flagged tools"')
        await user.api.set_agent_read_only("cursor", True)
        await user.sees('Last change: Set "Read-only" for cursor')

        await user.click("Agents")
        await user.click_row("Agents", "Cursor")
        await user.context_menu("Agents", "Ask before writes")
        await user.sees('Set "Ask before these tools" for cursor')
        await user.context_menu("Its servers", "Switch off")
        await user.sees("Switch a for cursor")


async def test_space_switches_the_marked_tools_and_a_filter_finds_them(home):
    async with window_on(home, {"a": puppet()}) as user:
        await user.click_row("Tools", "echo")
        await user.press(Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
        marked = [each.name for each in (await user.find(RowList, "Tools")).selected()]
        await user.press(Qt.Key.Key_Space)
        await user.until(lambda: "tools" in read_config(home)["mcp_servers"]["a"])
        assert (len(marked), marked) == (
            2,
            read_config(home)["mcp_servers"]["a"]["tools"]["exclude"],
        )
        await user.click("Filter and sort the tools")
        await user.menu("Switched off")
        await user.until(lambda: list(user.rows("Tools")) == marked)
        await user.click("Reset")
        assert len(user.rows("Tools")) > 2


async def test_a_sorted_row_waits_for_the_pointer_to_leave_before_it_moves(home):
    servers = {"off": OFF, "fine": puppet(), "broken": {"command": "no-such-program"}}
    async with window_on(home, servers) as user:
        await user.row_says("Servers", "broken", "Failed")
        await user.click("Filter and sort the servers")
        await user.menu("By state")
        await user.until(lambda: list(user.rows("Servers")) == ["broken", "fine", "off"])
        view = await user.find(RowList, "Servers")
        view.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, True)
        await user.api.set_enabled("broken", False)
        await user.row_says("Servers", "broken", "Off")
        assert list(user.rows("Servers")) == ["broken", "fine", "off"]
        view.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        QApplication.sendEvent(view, QEvent(QEvent.Type.Leave))
        assert list(user.rows("Servers")) == ["fine", "off", "broken"]


async def test_a_table_sorts_figures_by_amount_and_copies_a_row(qtbot):
    table = Table("Times", {"Name": 1, "Took": 1}, lambda t: (t[0], Figure(t[1], amount=t[2])))
    qtbot.addWidget(table)
    table.show()
    table.set_items([("b", "1.5 s", 1500), ("C", "90 ms", 90), ("a", "200 ms", 200)], "")
    table.setCurrentIndex(table.model().index(0, 0))
    for choice, order in (
        ("Sort by Took", "Cab"),
        ("Sort by Took", "baC"),
        ("Sort by Name", "abC"),
    ):
        press_menu_key(table)
        await Driver(table).menu(choice)
        assert "".join(each[0] for each in table.source.items) == order
    press_menu_key(table)
    await Driver(table).menu("Copy the row")
    assert QApplication.clipboard().text() == "b\t1.5 s"
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # The menus, before the table.
