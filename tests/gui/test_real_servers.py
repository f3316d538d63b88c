import pytest

from hermes_desktop.model.messages import PanelError
from tests.gui.driver import window_on
from tests.support import servers
from tests.support.panel import read_config, text_of


@pytest.mark.slow
@pytest.mark.parametrize("in_process", [False, True], ids=["service process", "qasync loop"])
async def test_real_servers_are_shown_and_switched(home, tmp_path, in_process):
    with servers.everything_over("streamableHttp") as url:
        config = {
            "everything": servers.everything(),
            "remote": {"url": url},
            "files": servers.filesystem(tmp_path),
            "time": servers.time_server(),
        }
        async with window_on(home, config, in_process=in_process) as user:
            await user.sees("4 of 4 connected")
            await user.row_says("Servers", "time", "● Connected · 2 tools · direct")

            await user.tab("Resources")
            await user.until(lambda: user.rows("Resources"))
            await user.tab("Prompts")
            await user.click_row("Prompts", "simple-prompt")
            await user.tab("Log")
            await user.sees("Starting")

            await user.click_row("Servers", "remote")
            await user.tab("Tools")
            await user.click_row("Tools", "echo")
            await user.sees("mcp_remote_echo\nIn Hermes 0.19: mcp__remote__echo")
            await user.sees('"message"')
            assert "hi" in text_of(await user.api.call("remote", "echo", {"message": "hi"}))
            await user.stops_seeing("No calls yet")
            await user.click_row("Tools", "echo", "switch")
            await user.row_says("Servers", "remote", " of ")
            assert read_config(home)["mcp_servers"]["remote"]["tools"]["exclude"] == ["echo"]
            with pytest.raises(PanelError):
                await user.api.call("remote", "echo", {"message": "hi"})

            await user.type("Search servers and tools", "directory_tree")
            await user.row_says("Tools", "directory_tree", "read-only")
            assert list(user.rows("Servers")) == ["files"]
            await user.type("Search servers and tools", "")

            await user.click_row("Servers", "time", "switch")
            await user.row_says("Servers", "time", "○ Off")
            assert read_config(home)["mcp_servers"]["time"]["enabled"] is False
            await user.click_row("Servers", "time", "switch")
            await user.row_says("Servers", "time", "Connected")
