import pytest

from tests.gui.driver import window_on
from tests.support.panel import read_config
from tests.support.registries import npx, tool


@pytest.mark.slow
async def test_a_server_is_added_locked_updated_and_rolled_back(home, packages):
    packages.node_server("srv", "1.0.0", scripts={"install": "exit 1"})
    async with window_on(home, {"other": {"command": "x", "enabled": False}}) as user:
        await user.click("Add")
        form = await user.dialog("Add a server")
        await form.type("Name", "s")
        await form.type("Command line or URL", "npx -y --ignore-scripts srv")
        await form.click("Preview")
        await (await user.dialog("Add s?")).click("Add server")
        await user.sees("Lock s?")
        await user.click("Lock")
        review = await user.dialog("Lock s")
        await review.click("Skip scripts")
        await review.click("Lock at 1.0.0")
        await user.tab("Permissions")
        await user.sees("Locked at 1.0.0")
        await user.undo("Lock s")
        await user.sees("Not locked")
        await user.click("Lock")
        review = await user.dialog("Lock s")
        await review.click("Skip scripts")
        await review.click("Lock at 1.0.0")
        await user.sees("Locked at 1.0.0")

        packages.node_server("srv", "1.1.0", [tool("info", "Tells <b>more</b>")], days_ago=2)
        await user.click("Check for updates")
        await user.row_says("Servers", "s", "update")
        await user.sees("Published 2 days ago")
        await user.click("Review update")
        review = await user.dialog("Update s")
        await review.sees("<b>more</b>")
        assert review.unnamed_controls() == []
        await review.click("Switch to 1.1.0")
        await user.click("Roll back to 1.0.0")
        await user.sees("Locked at 1.0.0")
        await user.undo("Roll back s")
        await user.sees("Locked at 1.1.0")
        await user.click("Unlock")
        await (await user.dialog("Unlock s?")).click("Unlock")
        await user.sees("Last change: Unlock s")
        await user.click("Undo change")
        await (await user.dialog("Lock s")).click("Lock at 1.1.0")
        await user.sees("Locked at 1.1.0")


@pytest.mark.slow
@pytest.mark.linux_only("Only Linux has bubblewrap")
async def test_permissions_are_granted_and_a_blocked_host_is_allowed(
    home,
    tmp_path,
    packages,
    site,
):
    (folder := tmp_path / "notes").mkdir()
    packages.node_server("srv", "1.0.0", first=f"fetch('http://{site.host}/').catch(() => {{}})")

    def saved():
        return read_config(home)["mcp_servers"]["s"].get("desktop", {}).get("sandbox")

    async with window_on(home, {"s": npx("srv", folder)}) as user:
        await user.tab("Permissions")
        await user.click("Confine in a sandbox")
        await user.sees("the sandbox has no network")
        await user.click(f"Write {folder}")
        await user.until(lambda: saved() == {"write": [str(folder)]})
        await user.click("Lock")
        await (await user.dialog("Lock s")).click("Lock at 1.0.0")
        await user.no_dialog()
        await user.type("Folder", "relative")
        await user.click("Let it read")
        await user.sees("is not a full path")
        site.asked.clear()
        await user.pick("Network", "Only these hosts")
        await user.sees(f"The sandbox blocked {site.host}")
        assert site.asked == []
        assert user.unnamed_controls() == []
        await user.click("Allow")
        await user.until(lambda: site.asked)
        await user.click(f"Remove {folder}")
        await user.until(lambda: saved() == {"network": [site.host]})
