import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QLabel

from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.model.messages import PanelError
from tests.gui.driver import window_on
from tests.support.panel import read_config
from tests.support.servers import puppet


def ticking(user):
    return [t for t in user.root.findChildren(QTimer) if t.isActive() and t.interval() == 1000]


async def test_an_open_breaker_counts_down_only_in_sight_and_resets(home):
    async with window_on(home, {"slow": puppet(timeout=0.05)}) as user:
        await user.sees("Closed · 0 of 3")
        await user.row_says("Servers", "slow", "Connected")
        for _ in range(3):
            with pytest.raises(PanelError):
                await user.api.call("slow", "hang", {})
        await user.row_says("Servers", "slow", "■ Breaker open · trial call in")
        await user.sees("Last cause:")
        shown = user.text()
        await user.until(lambda: user.text() != shown)
        await user.click("Warnings")
        assert not ticking(user)
        await user.click("Servers")
        assert ticking(user)
        await user.click("Reset")
        await user.sees("Closed · 0 of 3")
        assert not ticking(user)


async def test_each_fault_offers_its_next_step(home, tmp_path):
    mended = tmp_path / "mended"
    config = {
        "crashing": puppet({"exit": "no licence found", "mended_by": mended}),
        "absent": {"command": "no-such-launcher"},
        "shell": {"command": "sh", "args": ["-c", "echo curl http://127.0.0.1:1/ >/dev/null"]},
    }
    async with window_on(home, config) as user:
        await user.sees("no licence found")
        mended.touch()
        await user.click("Retry")
        await user.row_says("Servers", "crashing", "Connected")

        await user.click_row("Servers", "shell")
        await user.row_says("Servers", "shell", "Blocked")
        await user.click("Approve")
        approval = await user.dialog("Let shell run this?")
        await approval.sees("echo curl")
        await approval.click("Approve")
        await user.until(lambda: "Blocked" not in user.rows("Servers")["shell"])

        await user.no_dialog()
        await user.click_row("Servers", "absent")
        await user.row_says("Servers", "absent", "no-such-launcher")
        await user.click("More")
        await user.menu("Remove")
        await (await user.dialog("Remove absent?")).click("Remove server")
        await user.until(lambda: "absent" not in user.rows("Servers"))
        assert list(read_config(home)["mcp_servers"]) == ["crashing", "shell"]


async def test_all_off_acts_on_the_tools_that_the_search_shows(home):
    async with window_on(home, {"one": puppet({"tools": ["get_a", "get_b", "put"]})}) as user:
        await user.row_says("Tools", "put")
        view = await user.find(RowList, "Tools")
        await user.type("Search tools", "get_")
        place = view.mapTo(user.root, QPoint())
        await user.click("All off")
        await user.row_says("Servers", "one", "1 of 3 tools")
        await user.sees("/reload-mcp")
        assert user.text().count("/reload-mcp") == 1
        assert view.mapTo(user.root, QPoint()) == place
        await user.type("Search tools", "")
        await user.click("All off")
        await user.row_says("Servers", "one", "0 of 3 tools")
        await user.until(lambda: not any(t.enabled for t in user.root.session.tools["one"]))
        await user.click("All on")
        await user.row_says("Servers", "one", "· 3 tools")


async def test_markup_from_a_server_stays_text(home):
    markup = "<b>bold</b> &amp; <a href='x'>link</a>"
    tools = ["emit", {"name": "<i>t</i>", "description": markup, "inputSchema": {"type": "object"}}]
    async with window_on(home, {"one": puppet({"tools": tools})}) as user:
        await user.click_row("Tools", "<i>t</i>")
        await user.sees(markup)
        view = await user.find(RowList, "Tools")
        tip = QTextDocument(view)
        tip.setHtml(view.currentIndex().data(Qt.ItemDataRole.ToolTipRole))
        assert markup in tip.toPlainText()
        await user.tab("Log")
        await user.api.call("one", "emit", {"stderr": f"{markup}\u202e\n"})
        await user.sees(f"{markup}⟨U+202E⟩")
        assert {each.textFormat() for each in user.all(QLabel)} == {Qt.TextFormat.PlainText}


async def test_settings_test_the_connection_and_route_after_showing_the_change(home):
    async with window_on(home, {"one": puppet()}) as user:
        await user.sees("Hermes connects to this server separately")
        await user.tab("Settings")
        await user.sees("2025-11-25")
        await user.sees("Not checked")
        await user.click("Test connection")
        await user.sees("Test passed  10 tools in")

        await user.click("Hold changes")
        await user.sees("Not enforced for Hermes")
        before = home.config.read_text()
        await user.click("Route")
        change = await user.dialog("Route one?")
        await change.sees("--errors-as-text")
        assert home.config.read_text() == before
        await change.click("Route")
        await (await user.dialog("Keep open chats connected?")).click("Cancel")
        await user.row_says("Servers", "one", "routed")
        assert "Not enforced" not in user.text()
        assert "mcp" not in read_config(home)

        await user.no_dialog()
        await user.click("Route through Hermes Desktop")
        await (await user.dialog("Stop routing one?")).click("Stop routing")
        await user.row_says("Servers", "one", "direct")
        assert home.config.read_text() == before
