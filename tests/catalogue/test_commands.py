import io
import json

import pytest

from hermes_desktop.cli import catalogue
from hermes_desktop.cli.console import UsageError
from hermes_desktop.cli.main import build_parser
from hermes_desktop.clients.bundled_entry import bundled_entries
from hermes_desktop.control.adding import with_full_folders
from hermes_desktop.model.messages import PanelError
from tests.support.panel import read_config

IN_A_FILE = {"desktop": {"vault": "file"}}


@pytest.fixture
async def command(start):
    """Runs a command's own code against the service on this loop."""
    panel = await start({}, mcp=IN_A_FILE)

    async def run(*words):
        options = build_parser().parse_args(["catalogue", *words])
        return await getattr(catalogue, f"_{words[0]}")(panel.api, options)

    run.panel = panel
    return run


async def test_servers_are_listed_by_category_and_shown(command, capsys):
    await command("list", "--category", "browsers")
    assert [line.split()[0] for line in capsys.readouterr().out.split("\n") if line] == [
        "BROWSERS",
        "playwright",
        "chrome-devtools",
    ]
    await command("show", "github")
    shown = capsys.readouterr().out
    assert "Get the key: https://github.com/settings/" in shown
    assert "Was run: no" in shown
    await command("list", "tavily", "--json")
    (listed,) = json.loads(capsys.readouterr().out)["servers"]
    assert (listed["maker"], listed["blanks"][0]["secret"]) == ("Tavily", True)
    assert "It reaches only api.tavily.com." in listed["permissions"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("nothing", "The catalogue has no nothing"),
        ("filesystem", "needs --set MCP_FILESYSTEM_FOLDER=VALUE"),
        ("filesystem --set MCP_FILESYSTEM_FOLDER=notes", "not a full path"),
        ("filesystem --set MCP_FILESYSTEM_FOLDER=~/absent", "There is no folder"),
        ("filesystem --set FOLDER=/notes", "takes these values: MCP_FILESYSTEM_FOLDER"),
        ("tavily --set TAVILY_API_KEY=hush", "is a secret"),
        ("playwright --name=-x", "not a usable server name"),
    ],
)
async def test_bad_input_changes_nothing(command, home, words, told):
    with pytest.raises((PanelError, UsageError), match=told):
        await command("add", *words.split())
    assert read_config(home)["mcp_servers"] == {}


async def test_the_service_spells_out_each_folder_that_an_entry_asks_for(command, nobodys_account):
    (folder := nobodys_account / "notes").mkdir()
    for entry in bundled_entries():
        offer, granted = entry.offer(None, None), str(entry.settings.get("desktop"))
        typed = dict.fromkeys(entry.blanks, "~/notes")
        full = {label: str(folder) for label in typed if label in granted}
        assert await with_full_folders(command.panel.api, offer, typed) == typed | full


@pytest.mark.slow
@pytest.mark.linux_only("Only Linux has bubblewrap")
async def test_a_server_is_added_routed_locked_and_confined(
    packages, osv, command, home, capsys, monkeypatch
):
    async def add(*flags):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hush-hush\n")))
        await command("add", "tavily", "--json", *flags)

    packages.node_server("tavily-mcp", "1.0.0", scripts={"install": "exit 1"})
    await command.panel.unlock_vault("a passphrase")
    with pytest.raises(PanelError, match="--no-scripts"):
        await add()
    assert not read_config(home)["mcp_servers"]

    await add("--no-scripts")
    added = json.loads(capsys.readouterr().out)
    del added["notes"]
    guards = {"routed": True, "locked": "1.0.0", "confined": True}
    assert added == {"server": "tavily", "tools": 1, **guards}
    assert [each.key for each in await command.panel.secrets()] == ["tavily/TAVILY_API_KEY"]
    assert "hush-hush" not in home.config.read_text()
