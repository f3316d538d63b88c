import asyncio
import shlex

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractButton, QScrollArea

from hermes_desktop.control import launch
from hermes_desktop.gui import theme
from hermes_desktop.gui.app import opened
from hermes_desktop.gui.widgets.texts import Block, CodeView
from tests.gui.audit import faults
from tests.gui.driver import CTRL, Driver, until, window_on
from tests.support.panel import cli, read_config, write_config
from tests.support.servers import journal, puppet
from tests.support.system import WINDOWS


async def test_a_first_server_is_added_from_the_welcome_page(home):
    entry = puppet()
    async with window_on(home, skip_first_run=False) as user:
        await user.sees("Adding a server creates it")
        await user.click("Add a server")
        form = await user.dialog("Add a server")
        await form.type("Name", "first")
        await form.type("Command line or URL", "npx 'open")
        await form.click("Preview")
        await form.sees("The command line is unfinished")
        await form.type("Command line or URL", shlex.join([entry["command"], *entry["args"]]))
        await form.click("Add a row")
        await form.type("Key", "MODE")
        await form.type("Value", "no")
        await form.click("Preview")
        change = await user.dialog("Add first?")
        await change.sees("+  first:")
        assert not home.config.exists()
        await change.click("Add server")
        await user.click("Hold flagged tools")
        await user.click("Start without routing")
        await user.row_says("Servers", "first", "Connected")
        assert "mcp" not in read_config(home)
        assert read_config(home)["mcp_servers"]["first"] == entry | {"env": {"MODE": "no"}}


async def test_the_first_run_starts_nothing_until_agreed_and_asks_once(home, tmp_path):
    log = tmp_path / "journal"
    async with window_on(home, {"one": puppet({"journal": log})}, skip_first_run=False) as user:
        await user.sees("puppet.py")
        await user.click("Not now")
        await user.row_says("Servers", "one", "Idle")
        assert [each.state for each in await user.api.servers()] == ["idle"]
        assert journal(log, "start") == []
        await user.click("Review and start")
        await user.click("Start without routing")
        await user.row_says("Servers", "one", "Connected")
        assert read_config(home)["mcp"] == {"desktop": {"hold_flagged": True}}
    async with window_on(home, skip_first_run=False) as user:
        await user.row_says("Servers", "one", "Connected")


async def test_the_first_run_keeps_a_written_choice_not_to_hold(home):
    declined = {"desktop": {"hold_flagged": False}}
    async with window_on(home, {"one": puppet()}, skip_first_run=False, mcp=declined) as user:
        await user.sees("puppet.py")
        await user.click("Start without routing")
        await user.row_says("Servers", "one", "Connected")
        assert read_config(home)["mcp"] == declined


async def test_routing_chosen_on_the_first_run_is_offered_for_later_servers(home):
    async with window_on(home, {"one": puppet()}, skip_first_run=False) as user:
        await user.click("Route all and start")
        await (await user.dialog("Route all servers?")).click("Route")
        await (await user.dialog("Keep open chats")).click("Turn auto-reload off")
        await user.row_says("Servers", "one", "Connected · 10 tools · routed")
        config, chosen = read_config(home), {"route_new": True, "hold_flagged": True}
        assert config["mcp"] == {"auto_reload_on_config_change": False, "desktop": chosen}

        later = {"two": puppet(), "three": puppet()}
        write_config(home, config["mcp_servers"] | later, mcp=config["mcp"])
        await user.click_row("Servers", "two")
        await user.click("Keep direct")
        await user.stops_seeing("Route this server too?")
        await user.click("Warnings")
        await user.sees("three is not routed")
        await user.click("Route")
        await (await user.dialog("Route three?")).click("Route")
        await user.until(lambda: not user.rows("Warnings"))
        routed = {each.name: each.routed for each in await user.api.servers()}
        assert routed == {"one": True, "two": False, "three": True}


async def test_the_window_reconnects_to_a_service_that_stopped(home):
    async with window_on(home, {"one": puppet()}, in_process=False) as user:
        await user.row_says("Servers", "one", "Connected")
        first = launch.read_address(home)["pid"]
        await asyncio.to_thread(cli, home, "service", "stop")
        await user.sees("The service has stopped")
        await user.stops_seeing("The service has stopped")
        await user.sees("1 of 1 connected")
        assert launch.read_address(home)["pid"] != first
        await user.click_row("Servers", "one", "switch")
        await user.row_says("Servers", "one", "Off")
        assert read_config(home)["mcp_servers"]["one"]["enabled"] is False


async def test_a_broken_config_is_reported_and_left_alone(home):
    async with window_on(home, {"one": puppet()}) as user:
        await user.row_says("Servers", "one", "Connected")
        good = home.config.read_text()
        home.config.write_text(broken := good + "oops: [\n")
        await user.find(QAbstractButton, "Open config")
        await user.click_row("Servers", "one", "switch")
        await user.click("Dismiss")
        assert home.config.read_text() == broken
        home.config.write_text(good)
        await user.stops_seeing("✕")


async def test_the_keyboard_alone_switches_undoes_and_reloads(home):
    async with window_on(home, {"one": puppet(), "two": puppet()}) as user:
        before = home.config.read_text()
        await user.sees("2 of 2 connected")
        await user.press(Qt.Key.Key_Down)
        await user.press(Qt.Key.Key_Space)
        await user.row_says("Servers", "two", "Off")

        await user.press(Qt.Key.Key_Z, CTRL)
        undo = await user.dialog("Undo")
        await undo.press(Qt.Key.Key_Backtab)
        await undo.press(Qt.Key.Key_Return)  # On Cancel, it must not press the default button.
        await user.no_dialog()
        assert home.config.read_text() != before
        await user.press(Qt.Key.Key_Z, CTRL)
        await (await user.dialog("Undo")).press(Qt.Key.Key_Return)
        await user.row_says("Servers", "two", "Connected")
        assert home.config.read_text() == before

        await user.no_dialog()
        await user.press(Qt.Key.Key_R, CTRL)
        await user.sees("No server has changed")
        stops = set()
        for _ in range(25):
            await user.press(Qt.Key.Key_Tab)
            focused = user.root.focusWidget()
            stops.add(focused.accessibleName() or focused.text())
        assert {"Menu", "Add", "Servers", "Restart", "Tools", "Ask me first"} <= stops
        await user.press(Qt.Key.Key_2, CTRL)
        for box in ("Search servers and tools", "Search tools"):
            await user.press(Qt.Key.Key_F, CTRL)
            assert user.root.focusWidget().accessibleName() == box
        await user.press(Qt.Key.Key_5, CTRL)
        await user.sees("Warnings")
        await user.press(Qt.Key.Key_F, CTRL)
        assert user.root.focusWidget().accessibleName() == "Search warnings"


async def test_every_page_fits_a_small_screen_names_its_controls_and_rests(home):
    long = "w" * 300
    tools = [{"name": long, "description": long, "inputSchema": {"type": "object"}}]
    mcp = {"desktop": {"agents": {long[:60]: {"ask": "writes"}}}}
    async with window_on(home, {long[:60]: puppet({"tools": tools})}, mcp=mcp) as user:
        user.root.resize(1024, 640)
        await user.sees('"object"')
        tour = [(user.tab, each) for each in ("Resources", "Prompts", "Calls", "Log", "Settings")]
        tour += [(user.click, "Agents"), (user.tab, "What it sees")]
        tour += [(user.click, "Inbox"), (user.tab, "Grants")]
        tour += [(user.click, "Warnings"), (user.tab, "Protection"), (user.click, "Activity")]
        tour += [(user.tab, each) for each in ("Timeline", "Messages", "Context cost")]
        tour += [(user.click, each) for each in ("Secrets", "Doctor", "Settings", "Overview")]
        for go, where in tour:
            await go(where)
            await user.until(
                lambda: not any(a.horizontalScrollBar().maximum() for a in user.all(QScrollArea))
            )
            assert user.root.size().toTuple() == (1024, 640), where
            await until(lambda: not faults(user.root), lambda: faults(user.root))
        user.root.resize(1600, 640)  # Wider than the column in which settings are shown.
        await user.click("Settings")
        await until(lambda: not faults(user.root), lambda: faults(user.root))
        timers = user.root.findChildren(QTimer)
        await user.until(lambda: not any(t.isActive() and t.interval() for t in timers))


async def test_a_screen_readers_toggle_opens_a_page_and_saves_a_switch(home):
    async with window_on(home, {}) as user:
        for name in ("Activity", "Keep arguments and results"):
            control = await user.find(QAbstractButton, name)
            actions = QAccessible.queryAccessibleInterface(control).actionInterface()
            actions.doAction(actions.toggleAction())
        assert not control.isChecked()  # Until the service says so.
        await user.until(control.isChecked)
        assert read_config(home)["mcp"]["desktop"]["record_payloads"] is True


async def test_a_change_of_scheme_recolours_the_open_window(home, qapp):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    echo = {"name": "echo", "inputSchema": schema}
    async with window_on(home, {"one": puppet({"tools": [echo]})}) as user:
        await user.type("text", "hello")
        await user.click("Run")
        result = await user.find(CodeView, "Result as text")
        try:
            qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
            picture = user.root.grab().toImage()
            assert picture.pixelColor(300, 600).name() == theme.DARK.page
            assert result.toPlainText() == "hello"
            for text in (*user.all(Block), result):
                assert theme.LIGHT.text not in text.document().toHtml()
        finally:
            theme.apply(qapp, Qt.ColorScheme.Light)


async def test_the_size_and_page_are_remembered_with_the_user(home, nobodys_account):
    async with opened(home, in_process=True) as window:
        window.resize(760, 620)
        await Driver(window).click("Activity")
    async with opened(home, in_process=True) as window:
        assert window.height() == 620
        await Driver(window).sees("Keep arguments and results")
    settings = "AppData/Local" if WINDOWS else ".config"
    assert len(list(nobodys_account.glob(f"{settings}/hermes-desktop/windows/*.ini"))) == 1
    assert not list(home.path.rglob("window.*"))
