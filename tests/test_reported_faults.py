"""Faults reported against other MCP clients, where no test of a single part covers them whole."""

import codecs
import json
import os
from urllib.parse import parse_qsl, urlsplit

import pytest

from hermes_desktop import Manager
from hermes_desktop.clients import install
from hermes_desktop.clients.known import config_path, find_client
from hermes_desktop.model.messages import PanelError
from tests.support.model import http_stand_in
from tests.support.panel import write_config
from tests.support.provider import running_provider, sign_in
from tests.support.servers import puppet

RELAY = ["/opt/hermes-desktop", "connect", "--all"]


async def test_a_fresh_connection_that_works_does_not_hide_a_dead_live_one(start):
    panel = await start({"p": puppet(auto_restart=False)})
    with pytest.raises(PanelError):
        await panel.call("p", "crash", {})
    await panel.reaches("p", "failed")

    probe = await panel.probe("p", "echo", {})

    assert probe.problem is None
    assert (await panel.server("p")).state == "failed"


@pytest.mark.slow
async def test_each_login_uses_exactly_the_redirect_that_its_client_registered(start):
    # The provider lets a native client change its port, so the addresses are compared here.
    with running_provider() as provider:
        panel = await start({"cloud": provider.entry()}, mcp={"desktop": {"vault": "memory"}})
        for _ in range(2):
            asked = dict(parse_qsl(urlsplit(await sign_in(panel, "cloud")).query))
            clients = {each["client_id"]: each for each in provider.control()["clients"]}
            assert asked["redirect_uri"] in clients[asked["client_id"]]["redirect_uris"]
            assert await panel.text("cloud", "whoami") == "user may read"


@pytest.mark.parametrize(
    ("vault", "cause"), [("keyring", "No keyring was found"), ("memory", "is not stored")]
)
async def test_a_secret_out_of_reach_is_explained_and_no_empty_token_sent(start, vault, cause):
    requests = []

    def refuse(handler, body):
        requests.append(body)
        return 401, "text/plain", "Unauthorized"

    with http_stand_in(refuse) as url:
        entry = {"url": url, "headers": {"Authorization": "Bearer ${keyring:web/TOKEN}"}}
        panel = await start({"web": entry}, mcp={"desktop": {"vault": vault}})
        problem = (await panel.reaches("web", "failed")).problem

    assert cause in problem.headline
    assert "web/TOKEN" in problem.text
    assert [(each.key, each.servers) for each in await panel.secrets()] == [("web/TOKEN", ("web",))]
    assert requests == []


@pytest.mark.parametrize(
    ("server", "tools"),
    [
        ("s" * 26, ["t" * 52 + "1", "t" * 52 + "2"]),
        ("files", ["read-file", "read_file", "read.file"]),
    ],
    ids=["too long", "alike but for punctuation"],
)
async def test_a_changed_name_is_stable_and_reaches_its_own_tool(home, server, tools):
    runs = []
    for order in (tools, tools[::-1]):
        write_config(home, {server: puppet({"tools": order})})
        async with Manager(home.path) as manager:
            names = [tool.schema["function"]["name"] for tool in manager.tools()]
            runs.append({(await manager.call(name)).text: name for name in names})

    assert set(runs[0]) == set(tools)
    assert max(map(len, runs[0].values())) <= 64
    assert runs[0] == runs[1]


async def test_a_tool_whose_required_parameter_is_a_cyclic_reference_can_be_called(home):
    node = {"$ref": "#/$defs/Node"}
    schema = {
        "type": "object",
        "properties": {"text": node},
        "required": ["text"],
        "$defs": {"Node": {"type": "object", "properties": {"child": node}}},
    }
    write_config(home, {"p": puppet({"tools": [{"name": "echo", "inputSchema": schema}]})})

    async with Manager(home.path) as manager:
        [tool] = manager.tools()
        result = await manager.call("mcp_p_echo", {"text": {"child": {}}})

    assert tool.schema["function"]["parameters"] == schema
    assert json.loads(result.text) == {"child": {}}


async def test_a_file_that_is_broken_from_the_start_gives_its_line_and_is_left_alone(start, home):
    home.config.write_text(broken := "mcp_servers:\n  a: {command: x}\n  b: [unclosed\n")
    panel = await start()

    [warning] = await panel.warned("config")
    assert "line 3" in warning.message.text
    with pytest.raises(PanelError, match="line 3"):
        await panel.add("new", puppet())
    assert home.config.read_text() == broken


async def test_an_edit_writes_no_expanded_secret_or_default_and_keeps_every_comment(start, home):
    home.dotenv.write_text("KEY=the-expanded-value\n")
    home.config.write_text(
        before := "# mine\nmcp_servers:\n  web:  # at work\n    url: http://127.0.0.1:1/mcp\n"
        "    headers:\n      Authorization: Bearer ${KEY}  # from .env\n"
        "    enabled: true  # for now\n# the end\n"
    )
    panel = await start()

    await panel.set_enabled("web", False)

    assert home.config.read_text() == before.replace("true", "false")


def test_a_byte_order_mark_is_read_backed_up_and_not_written_back(home):
    path = config_path(find_client("claude-desktop"), os.environ)
    path.parent.mkdir(parents=True)
    path.write_bytes(before := codecs.BOM_UTF8 + b'{"mcpServers": {"theirs": {"command": "x"}}}')

    install.apply(install.plan_install("claude-desktop", "ours", RELAY, os.environ), home)

    assert path.read_bytes().startswith(b"{")
    assert list(json.loads(path.read_bytes())["mcpServers"]) == ["theirs", "ours"]
    assert [each.read_bytes() for each in path.parent.glob("*.bak")] == [before]


def test_the_packaged_claude_desktop_gets_the_entry_and_its_file_is_shown(home, tmp_path):
    folders = ("Local/Packages/Claude_abc/LocalCache/Roaming/Claude", "Roaming/Claude")
    packaged, usual = (tmp_path / "AppData" / f / "claude_desktop_config.json" for f in folders)
    for path in (packaged, usual):
        path.parent.mkdir(parents=True)
        path.write_text("{}")

    plan = install.plan_install("claude", "ours", RELAY, {"USERPROFILE": str(tmp_path)}, "win32")
    install.apply(plan, home)

    assert str(packaged) in plan.diff
    assert "ours" in json.loads(packaged.read_text())["mcpServers"]
    assert usual.read_text() == "{}"
