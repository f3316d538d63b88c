import contextlib
import csv

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest

from hermes_desktop.gui.activity.export import as_text
from hermes_desktop.gui.widgets.plot import Plot
from hermes_desktop.gui.widgets.table import Table
from hermes_desktop.model.messages import PanelError
from tests.gui.driver import window_on
from tests.support.panel import read_config
from tests.support.servers import puppet
from tests.support.waiting import eventually

ASKED = {"messages": [{"role": "user", "content": {"type": "text", "text": "?"}}], "maxTokens": 5}


async def test_calls_are_listed_filtered_plotted_exported_and_cleared(home, tmp_path):
    config = {"one": puppet({"tools": ["echo", "fail", "=1+1"]}), "two": puppet()}
    async with window_on(home, config) as user:
        await user.sees("2 of 2 connected")
        await user.tab("Calls")
        for server, tool in (("two", "echo"), ("one", "fail"), ("one", "=1+1")):
            await user.api.call(server, tool, {})
        await user.until(lambda: [row[3] for row in user.table("Calls")] == ["=1+1", "fail"])

        await user.click("Activity")
        await user.click("Keep arguments and results")
        await user.until(lambda: user.root.session.panel.preferences.record_payloads)
        await user.api.call("one", "echo", {"text": "kept words"})
        figures = lambda: [plot.accessibleDescription() for plot in user.all(Plot)]  # noqa: E731
        await user.until(lambda: figures()[:2] == ["4", "1"])
        QTest.keyClick(await user.find(Table, "Calls"), Qt.Key.Key_Home)
        await user.sees('{"text":"kept words"}')
        await user.pick("Outcome", "▲ Tool error")
        await user.until(lambda: [row[3] for row in user.table("Calls")] == ["fail"])
        await user.pick("Outcome", "Any outcome")
        await user.pick("Server", "one")
        await user.until(lambda: len(user.table("Calls")) == 3)
        await user.click("Export")
        await user.name_file("Export", tmp_path / "calls.csv")
        await user.sees("Exported 3 calls")
        rows = csv.DictReader((tmp_path / "calls.csv").read_text("utf-8-sig").splitlines())
        assert [row["tool"] for row in rows] == ["echo", "'=1+1", "fail"]

        await user.click("Clear")
        await (await user.dialog("Clear")).click("Clear record")
        await user.until(lambda: not user.table("Calls"))


async def test_the_timeline_and_messages_follow_the_server(home):
    async with window_on(home, {"one": puppet(timeout=0.2)}) as user:
        await user.sees("1 of 1 connected")
        traced = []
        user.root.session.traced.connect(traced.extend)
        await user.click("Activity")
        await user.tab("Messages")

        async def heard():
            await user.api.call("one", "echo", {"text": "in sight"})
            return any("result" in row[2] for row in user.table("Messages"))

        await eventually(heard)
        await user.tab("Timeline")
        await user.until(lambda: any(row[3] == "● Connected" for row in user.table("Timeline")))
        await user.api.call("one", "ask", {"method": "sampling/createMessage", "params": ASKED})
        for _ in range(3):
            with contextlib.suppress(PanelError):
                await user.api.call("one", "hang", {})
        await user.until(lambda: ["Breaker", "■ Open"] in [r[2:4] for r in user.table("Timeline")])
        [why] = [row[4] for row in user.table("Timeline") if row[3] == "■ Open"]
        assert why == "The call timed out after 0.2 s"
        await user.pick("Kind", "Sampling")
        await user.until(lambda: {row[2] for row in user.table("Timeline")} == {"Sampling"})
        assert not any("hang" in each.body for each in traced)


async def test_messages_are_no_longer_filtered_by_a_server_that_was_removed(home):
    async with window_on(home, {"one": puppet(), "two": puppet(enabled=False)}) as user:
        await user.click("Activity")
        await user.tab("Messages")

        async def heard():
            await user.api.call("one", "echo", {})
            return user.table("Messages")

        await eventually(heard)
        await user.click("Pause")
        timers = user.root.findChildren(QTimer)
        await user.until(lambda: not any(t.isActive() and t.interval() for t in timers))
        await user.pick("Server", "two")
        await user.api.servers()  # Answered after the pause, whose reply lists the messages again.
        assert user.table("Messages") == []
        await user.api.remove("two")
        await user.until(lambda: user.table("Messages"))


async def test_unused_tools_are_shown_and_then_switched_off(home):
    config = {name: puppet({"tools": ["echo", "spare", "wanted"]}) for name in ("one", "direct")}
    async with window_on(home, config) as user:
        await user.api.route(["one"])
        await user.sees("2 of 2 connected")
        await user.api.call("one", "echo", {})
        await user.click("Activity")
        await user.tab("Context cost")
        await user.sees("Calls of direct servers are not seen")
        await user.until(lambda: ["echo", "1"] in [row[::2] for row in user.table("Cost by tool")])
        await user.click("Switch off unused tools")
        dialog = await user.dialog("Switch off these tools?")
        await dialog.sees("To switch off: 2 tools")
        await dialog.press(Qt.Key.Key_Backtab)
        await dialog.press(Qt.Key.Key_Down)
        await dialog.press(Qt.Key.Key_Space)
        await dialog.sees("To switch off: 1 tool,")
        await dialog.click("Switch off")
        await user.no_dialog()
        off = [(t.server, t.name) for t in await user.api.tools() if not t.enabled]
        assert off == [("one", "spare")]
        assert "tools" not in read_config(home)["mcp_servers"]["direct"]


@pytest.mark.parametrize(
    "cell", ["=A1", "+1", "-1", "@x", "\t=1", " =1", "007", "TRUE", "mar1", "＝1"]
)
def test_what_a_spreadsheet_would_convert_stays_text(cell):
    assert as_text(cell) == f"'{cell}"
