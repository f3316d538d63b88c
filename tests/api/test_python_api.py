import asyncio
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hermes_desktop
from hermes_desktop import Event, Manager, PanelError, SyncManager
from hermes_desktop._api.schemas import parameters
from tests.support.model import scripted_model, tool_call
from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.waiting import eventually, until


def test_the_public_names_are_few_and_bring_no_qt():
    assert len(hermes_desktop.__all__) == 9
    code = "import sys; from hermes_desktop import *; sys.exit('PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_agent_loop_in_the_docs_runs(home, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text()
    program = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    write_config(home, {"p": puppet()})
    monkeypatch.setenv("HERMES_HOME", str(home.path))

    def reply(request):
        last = request["messages"][-1]
        return (
            {"content": last["content"]}
            if last["role"] == "tool"
            else tool_call("mcp_p_echo", text="pong")
        )

    with scripted_model(reply) as (url, requests):
        done = subprocess.run(
            [sys.executable, "-c", program, url, "m", "ping?"], capture_output=True, text=True
        )
    assert (done.stdout, done.stderr) == ('{"result": "pong"}\n', "")
    assert requests[0]["tools"][0]["function"]["name"] == "mcp_p_echo"


async def test_servers_are_added_called_and_removed_without_touching_the_file(home):
    async with Manager(home.path, label_descriptions=True) as manager:
        events, seen = manager.events(), []

        async def collect():
            async for event in events:
                seen.append(event)

        collecting = asyncio.create_task(collect())
        assert (await manager.add_server("my-api", puppet())).state == "connected"
        (echo,) = manager.tools("mcp_my_api_ec")
        assert echo.schema["function"]["description"] == "[MCP:my-api] The echo tool"
        assert manager.toolsets()["mcp-my-api"] == manager.toolsets()["my-api"]
        image = {"type": "image", "mimeType": "image/png", "data": "AA=="}
        sent = {"content": [{"type": "text", "text": "a"}, image], "structuredContent": {"n": 1}}
        result = await manager.call("mcp__my_api__emit", {"result": sent})
        assert json.loads(result.to_json()) == {
            "result": "a",
            "structuredContent": {"n": 1},
            "attachments": [image],
        }
        assert await asyncio.to_thread(echo.handler, {"text": "x"}) == '{"result": "x"}'
        with pytest.raises(RuntimeError, match="block"):
            echo.handler({})
        for wrong in ("text", {"x": object()}, {"x": "\ud800"}):
            assert "nothing was run" in (await manager.call("echo", wrong)).text
        assert echo.is_available()
        await manager.remove_server("my-api")
        assert (echo.is_available(), manager.toolsets()) == (False, {})
        assert (await manager.call("echo")).is_error
        await eventually(
            lambda: {Event(kind, "my-api") for kind in ("state", "tools", "removed")} <= set(seen)
        )
        with pytest.raises(PanelError, match="command"):
            await manager.add_server("bad", {})
    await collecting
    assert not home.config.exists()


async def test_arguments_are_sent_as_the_json_module_would_write_them(home):
    class Name(str):
        pass

    write_config(home, {"p": puppet()})
    async with Manager(home.path) as manager:
        result = await manager.call("echo", {"text": {None: Name("Ada")}})
    assert result.text == '{"null": "Ada"}'


async def test_names_resolve_in_the_documented_order(home):
    offer = {"tools": ["search", "shot", "go", "get-page"]}
    rules = {"overrides": {"go": "mcp_b_go", "lost": "mcp_x"}, "disabled_native_tools": ["shot"]}
    write_config(home, {"a": puppet(offer), "b": puppet(offer)}, tool_resolution=rules)
    async with Manager(home.path) as manager:
        for name in ("search", "shot", "go", "lost", "mcp_a_go"):
            manager.register_native(name, lambda name=name: {"native": name})
        expected = {
            "mcp_b_search": "b",
            "go": "b",
            "search": None,
            "lost": None,
            "shot": "a",
            "getPage": "a",
            "mcp_a_go": None,
            "mcp__a__go": "a",
        }
        assert {name: manager.resolve(name).server for name in expected} == expected
        assert (await manager.call("search")).text == '{"native": "search"}'
        assert "TypeError" in (await manager.call("search", {"odd": 1})).text
        assert [tool.server for tool in manager.tools("mcp_a_go")] == [None]
        with pytest.raises(PanelError, match="Did you mean search"):
            manager.resolve("serch")


def test_resolve_shows_the_path_on_the_command_line(home):
    write_config(home, {"a": puppet()})
    assert cli_json(home, "resolve", "echo")["steps"][-1] == "best matching MCP tool"
    assert "mcp_a_echo" in cli(home, "resolve", "ecko", status=1).stderr


@pytest.mark.parametrize(
    ("rule", "left"), [({"enabled": ["mcp-a"]}, {"a"}), ({"disabled": ["a"]}, {"b"})]
)
async def test_toolsets_choose_servers(home, rule, left):
    write_config(home, {"a": puppet(), "b": puppet(), "none": puppet({"tools": []})}, tools=rule)
    async with Manager(home.path) as manager:
        assert {tool.server for tool in manager.tools()} == left
        assert len(manager.toolsets()) == 2


async def test_a_batch_overlaps_only_where_the_server_allows(home, tmp_path):
    log, gate = tmp_path / "journal", tmp_path / "gate"
    offer = {"journal": log}
    write_config(
        home, {"one": puppet(offer), "many": puppet(offer, supports_parallel_tool_calls=True)}
    )
    async with Manager(home.path) as manager:
        calls = [
            (f"mcp_{server}_sleep", {"until": str(gate)})
            for server in ("one", "many")
            for _ in range(3)
        ]
        batch = asyncio.create_task(manager.call_batch(calls))
        await eventually(lambda: len(journal(log, "call")) == 4)
        gate.touch()
        together = [json.loads(result.text)["together"] for result in await batch]
    assert (max(together[:3]), max(together[3:])) == (1, 3)


def test_many_threads_share_the_sync_manager(home):
    write_config(home, {"p": puppet(supports_parallel_tool_calls=True)})
    events = []
    with SyncManager(home.path) as manager, ThreadPoolExecutor(16) as pool:
        manager.on_event(events.append)
        (loop_thread,) = [each for each in threading.enumerate() if each.name == "hermes-desktop"]
        assert loop_thread.daemon

        def work(number):
            if number % 50 == 0:
                manager.add_server(f"extra{number}", puppet())
            return json.loads(manager.tools("mcp_p_echo")[0].handler({"text": str(number)}))[
                "result"
            ]

        assert list(pool.map(work, range(200))) == list(map(str, range(200)))
        until(lambda: Event("tools", "extra150") in events)
        pid = json.loads(manager.call("mcp_p_info").text)["pid"]
    assert (is_alive(pid), loop_thread.is_alive()) == (False, False)
    with pytest.raises(RuntimeError, match="inside its `with` block"):
        manager.call("echo")


def test_the_second_config_form_runs_and_a_broken_file_raises(home, tmp_path):
    file, command = tmp_path / "hermes_config.yaml", puppet()
    listed = {"name": "p", "transport": "stdio", "command": [command["command"], *command["args"]]}
    file.write_text(json.dumps({"mcp": {"tool_prefix": "ext", "servers": [listed]}}))
    with SyncManager(home.path, config=file) as manager:
        assert manager.call("ext_p_echo").text == "echo"
    file.write_text("mcp: [")
    with pytest.raises(PanelError, match="line"), SyncManager(home.path, config=file):
        pass


def test_schemas_are_normalised_without_renaming_a_property():
    schema = {
        "properties": {
            "definitions": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
            "tree": {"$ref": "#/definitions/Node"},
        },
        "required": ["tree", "ghost"],
        "definitions": {"Node": {"properties": {"child": {"$ref": "#/definitions/Node"}}}},
    }
    node = {"$ref": "#/$defs/Node"}
    assert parameters(schema) == {
        "type": "object",
        "properties": {
            "definitions": {"type": "string", "default": None, "nullable": True},
            "tree": node,
        },
        "required": ["tree"],
        "$defs": {"Node": {"type": "object", "properties": {"child": node}}},
    }
