import asyncio
import json

from hermes_desktop.gui.desktop.tray import Tray
from hermes_desktop.gui.widgets.table import Table
from tests.gui.driver import window_on
from tests.support.agents import raw_agent
from tests.support.panel import text_of
from tests.support.servers import journal, puppet

READS = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
TOOLS = {"tools": [{"name": "get", **READS}, {"name": "peek", **READS}, "put"]}


async def test_an_agent_gets_what_its_switches_say(home, nobodys_account):
    (theirs := nobodys_account / ".cursor" / "mcp.json").parent.mkdir()
    servers = {"one": puppet(TOOLS, desktop={"roots": ["/srv"]}), "two": puppet({"tools": ["x"]})}
    own_roots = {"can": {"roots": {}}, "answer": lambda _: {"roots": [{"uri": "file:///work"}]}}
    async with (
        window_on(home, servers) as user,
        raw_agent(home, "--all", name="coder") as coder,
        raw_agent(home, "one", name="coder", **own_roots),
    ):
        await user.sees("1 agent attached")
        await user.sees("used by coder now")
        await user.sees("desktop.roots, not those of coder")
        await user.click("Agents")
        await user.row_says("Agents", "coder", "4 tools")
        await user.click_row("Agents", "coder")
        await user.click_row("Its tools", "peek", "switch")
        await user.sees("until it is restarted")
        await user.row_says("Its tools", "peek", "switched off for the agent")
        await user.click("Read-only")
        await user.row_says("Agents", "coder", "1 tool ")
        await user.click_row("Its servers", "two", "switch")
        await user.row_says("Its servers", "two", "Off for this agent")
        assert await coder.tool_names() == ["mcp_one_get"]
        await user.tab("What it sees")
        await user.sees("1 offered, 3 missing")
        get, peek, put, other = (row[2] for row in user.table("What it sees"))
        assert (get, "read-only" in put) == ("● Offered", True)
        assert all("switched off for the agent coder" in each for each in (peek, other))
        await user.click("Read-only")
        await user.click("Ask before writes")
        await user.until(
            lambda: ["one", "put", "● Offered, and asks first"] in user.table("What it sees")
        )
        await coder.call("mcp_one_get")
        await user.row_says("Agents", "coder", "last call")

        await user.click_row("Agents", "Cursor")
        await user.sees("4 offered, 0 missing")
        await user.click("Connect")
        await (await user.dialog("to Cursor?")).click("Add")
        await user.row_says("Agents", "Cursor", "Not running")
        (entry,) = json.loads(theirs.read_text())["mcpServers"].values()
        assert {"--all", "cursor"} <= set(entry["args"])
        await user.click("Disconnect")
        await (await user.dialog("Disconnect Cursor?")).click("Disconnect")
        await user.row_says("Agents", "Cursor", "Not connected")

        await user.click("Servers")
        await user.tab("Settings")
        await user.click("Read-only")
        await user.tab("Tools")
        await user.click_row("Tools", "put")
        await user.sees("Barred by read-only")
        await user.sees("Counts as writing · The server does not mark it")
        await user.click("Count it as reading")
        await user.sees("Counts as reading · You have said so")
        assert await coder.tool_names() == ["mcp_one_get", "mcp_one_put"]

        await user.api.route(["one"])
        await user.click("Agents")
        await user.click_row("Agents", "Hermes")
        await user.sees("It reaches 1 server directly")
        await user.tab("Servers and tools")
        await user.click_row("Its servers", "two")
        await user.sees("Hermes reaches two directly")


async def test_calls_in_flight_are_shown_filtered_cancelled_and_paused(home, tmp_path):
    log = tmp_path / "journal"
    async with (
        window_on(home, {"one": puppet({"journal": log}, desktop={"ask": ["echo"]})}) as user,
        raw_agent(home, "one", name="coder") as coder,
        raw_agent(home, "one", name="writer") as writer,
    ):
        user.root.resize(1024, 640)
        await writer.call("fail", text="No such row")
        await user.click("Activity")
        running = asyncio.create_task(coder.call("hang"))
        await user.row_says("Calls in flight", "one · hang", "coder ◐ Running")
        queued, asking = (asyncio.create_task(writer.call(each)) for each in ("emit", "echo"))
        await user.row_says("Calls in flight", "one · emit", "writer ◌ Queued")
        await user.row_says("Calls in flight", "one · echo", "writer ◆ Asking")
        await user.click("Pause all calls")
        await user.sees("All calls are paused")
        assert user.root.size().toTuple() == (1024, 640)
        await user.pick("Agent", "coder")
        await user.until(lambda: list(user.rows("Calls in flight")) == ["one · hang"])
        await user.until(lambda: not user.table("Calls"))
        await user.click_row("Calls in flight", "one · hang", "button")
        assert "cancelled" in text_of(await running)
        await user.until(lambda: "notifications/cancelled" in log.read_text())
        assert all(["paused" in text_of(await each) for each in (queued, asking)])
        assert journal(log, "call") == ["fail", "hang"]

        await user.pick("Agent", "writer")
        await user.until(lambda: len(user.table("Calls")) == 3)
        (await user.find(Table, "Calls")).setCurrentIndex(user.all(Table)[0].model().index(2, 0))
        await user.sees("No such row")

        await user.click("Resume")
        await user.stops_seeing("All calls are paused")
        assert text_of(await coder.call("emit")) == "emitted"
        tray = Tray(user.root.controller, user.root.come_forward, user.root.quit)
        tray.contextMenu().popup(user.root.pos())
        await user.menu("Pause all calls")
        await user.until(lambda: "All calls are paused" in tray.toolTip())
