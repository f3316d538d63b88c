"""Real Hermes holds one chat twice, direct and then routed, and what its model sees is compared."""

import contextlib
import json
import re
import subprocess

import pytest

from hermes_desktop.control.launch import FAILURE_MARK
from tests.support import quirks, servers
from tests.support.hermes import chat
from tests.support.model import http_stand_in
from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import entry, installed_program, node, puppet
from tests.support.system import UNDER_WINE, WINDOWS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]

CLOCK = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z?|\d+:\d\d:\d\d(\s?[AP]M)?")


def from_npm(program, *arguments, **settings):
    return entry(node(program, *arguments, among="servers"), **settings)


def from_pypi(environment, program, *arguments):
    return entry([installed_program(environment, program), *map(str, arguments)])


def real_servers(folder, page):
    """Each server's entry, and the calls to it. None of them leaves the machine."""
    (folder / "note.txt").write_text("naïve 文字\n", "utf-8")
    closed = f"127.0.0.1:{servers.free_port()}"
    thought = {"thought": "a", "nextThoughtNeeded": False, "thoughtNumber": 1, "totalThoughts": 1}
    zones = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    return {
        "everything": (
            servers.everything(),
            [
                ("echo", {"message": "hé 😀"}),
                ("get_sum", {"a": 1.5, "b": 2}),
                ("get_structured_content", {"location": "Chicago"}),
                ("get_resource_links", {"count": 2}),
                ("list_prompts", {}),
                ("get_prompt", {"name": "args-prompt", "arguments": {"city": "Oslo"}}),
                ("list_resources", {}),
                ("read_resource", {"uri": "demo://resource/static/document/startup.md"}),
            ],
        ),
        "files": (
            servers.filesystem(folder),
            [("read_text_file", {"path": str(folder / name)}) for name in ("note.txt", "none")],
        ),
        "graph": (
            entry(node("mcp-server-memory"), env={"MEMORY_FILE_PATH": str(folder.parent / "m")}),
            [("read_graph", {})],
        ),
        "budget": (from_npm("mcp-budget-allocator-server", "--stdio"), [("list_resources", {})]),
        "scenario": (
            from_npm("mcp-scenario-modeler-server", "--stdio"),
            [("get_scenario_data", {})],
        ),
        "basic": (from_npm("mcp-server-basic-vanillajs", "--stdio"), [("get_time", {})]),
        "github": (from_npm("mcp-server-github"), [("search_repositories", {})]),
        "postgres": (
            from_npm("mcp-server-postgres", f"postgresql://{closed}/shop"),
            [("query", {"sql": "select 1"})],
        ),
        "thinking": (from_npm("mcp-server-sequential-thinking"), [("sequentialthinking", thought)]),
        "slack": (
            from_npm("mcp-server-slack", env={"SLACK_BOT_TOKEN": "x", "SLACK_TEAM_ID": "T"}),
            [("slack_post_message", {})],
        ),
        "time": (servers.time_server(), [("convert_time", zones)]),
        "sums": (
            from_pypi("python-servers", "mcp-server-calculator"),
            [("calculate", {"expression": each}) for each in ("6 * 7", "6 *")],
        ),
        "fetch": (
            from_pypi(
                "python-servers", "mcp-server-fetch", "--allow-private-ips", "--ignore-robots-txt"
            ),
            [("fetch", {"url": page, "raw": True})],
        ),
        "sqlite": (
            from_pypi("python-servers", "mcp-server-sqlite", "--db-path", folder.parent / "db"),
            [("read_query", {"query": "SELECT 'é' AS a"}), ("list_prompts", {})],
        ),
    }


def servers_with_programs(folder):
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    return {
        "playwright": (servers.playwright(folder.parent), [("browser_tabs", {"action": "list"})]),
        "git": (from_pypi("time", "mcp-server-git"), [("git_status", {"repo_path": str(folder)})]),
    }


def unwrapped(result):
    """A result's JSON, without the warnings that Hermes puts around it."""
    if (start := result.find('{"')) < 0:
        return {"error": result}
    return json.JSONDecoder().raw_decode(CLOCK.sub("TIME", result[start:]))[0]


def direct_and_routed(home, cases):
    """For each way: the tools as the model saw them, and what it was told after each call."""
    write_config(home, {name: server for name, (server, _) in cases.items()})
    steps = [
        call if callable(call) else (f"mcp__{name}__{call[0]}", call[1])
        for name, (_, calls) in cases.items()
        for call in calls
    ]
    calls = [f"{step[0]} {step[1]}" for step in steps if not callable(step)]

    def talk():
        seen = chat(home, steps)
        return seen.definitions, dict(zip(calls, map(unwrapped, seen.results), strict=True))

    direct = talk()
    cli(home, "route", "--all", "--yes")
    assert all(server["routed"] for server in cli_json(home, "list", "--wait")["servers"])
    return direct, talk()


def test_sixteen_real_servers(home, tmp_path):
    (folder := tmp_path / "work").mkdir()
    with http_stand_in(None, page="A page") as page:
        # The Wine test bed has neither Chromium nor Git.
        cases = real_servers(folder, page) | ({} if UNDER_WINE else servers_with_programs(folder))
        (tools, told), (routed_tools, routed_told) = direct_and_routed(home, cases)
    assert {name.split("__")[1] for name in tools} == set(cases)
    assert len(cases) == (14 if UNDER_WINE else 16)
    # The panel offers roots, which Hermes does not, and this server then has one more tool.
    del routed_tools["mcp__everything__get_roots_list"]
    assert routed_tools == tools
    assert all(call.split()[0] in tools for call in told)
    failed = {call: result["error"] for call, result in told.items() if "error" in result}
    assert [call.split("__")[1] for call in failed] == ["files", "github", "postgres", "sums"]
    for call, error in failed.items():
        said = routed_told.pop(call)["result"]
        assert said.startswith(FAILURE_MARK)
        assert error.removeprefix("MCP call failed: McpError: ") in said
    assert routed_told == {call: result for call, result in told.items() if call not in failed}


def quirky_servers(stack):
    def over_http(server, *calls):
        return {"url": stack.enter_context(server.running())}, calls or [echo]

    def restarting(server):
        def restart():
            server.session += " again"

        return over_http(server, echo, restart, ("echo", {"text": "after"}))

    def with_tools(*tools, **options):
        return puppet({"tools": list(tools)} | options)

    echo = "echo", {"text": "hi"}
    plain = {"name": "echo", "inputSchema": quirks.OBJECT}
    first_page = {"tools/list": {"result": {"tools": [plain], "nextCursor": "2"}}}
    refusal = {"error": {"code": -32602, "message": "Bad cursor"}}
    blocks = {"content": [{"type": "text", "text": 7}, {"type": "json", "json": [1]}]}
    moved_to = stack.enter_context(quirks.HttpServer().running())
    return {
        **{
            tool["name"]: (with_tools(tool, "echo"), [(tool["name"], echo[1]), echo])
            for tool in quirks.LOOSE_TOOLS
        },
        "nameless": (with_tools({"title": "No name"}, "echo"), [echo]),
        "greeting": (
            with_tools("echo", replies={"initialize": {"result": quirks.ODD_GREETING}}),
            [echo],
        ),
        "paged": (puppet({"generate": 101, "page": 50}), [("tool_100", {})]),
        "bad_page": (with_tools(replies=first_page | {"tools/list 2": refusal}), [echo]),
        "blocks": (with_tools("emit"), [("emit", {"result": blocks})]),
        "banner": (with_tools("echo", banner="Starting\n{not json\n"), [echo]),
        "deaf": (with_tools("echo", ignores=["server/discover"]), [echo]),
        "brittle": (with_tools("echo", dies_of_unknown=True), [echo]),
        "pong": (with_tools("echo", replies={"ping": {"result": []}}), [echo]),
        "old": (with_tools("echo", protocol="2024-11-05"), [echo]),
        "failing": (with_tools("echo", "fail"), [*(("fail", {"text": n}) for n in "abc"), echo]),
        "wants_header": over_http(quirks.Fussy(True)),
        "hates_header": over_http(quirks.Fussy(False)),
        "moved": over_http(quirks.Moved(moved_to)),
        "cut_body": over_http(quirks.CutsEmoji(False), ("echo", {"text": "hi HALF"})),
        "cut_event": over_http(quirks.CutsEmoji(True), ("echo", {"text": "hi HALF"})),
        "restart_json": restarting(quirks.Restarting(True)),
        "restart_text": restarting(quirks.Restarting(False)),
    }


# Hermes ends the processes that appeared while a failed server started. On Windows, those include
# the servers that started beside it, so there the ones that fail get a chat of their own.
FAIL_TO_START = {"php", "sloppy", "nameless", "greeting", "bad_page"}
CHATS = {
    "sound": lambda name, server: name not in FAIL_TO_START,
    "failing": lambda name, server: name in FAIL_TO_START or "url" in server,
}


@pytest.mark.parametrize("part", CHATS if WINDOWS else ["all"])
def test_quirky_servers(home, part):
    with contextlib.ExitStack() as stack:
        cases = {
            name: (server | {"timeout": 3, "connect_timeout": 8}, calls)
            for name, (server, calls) in quirky_servers(stack).items()
            if part == "all" or CHATS[part](name, server)
        }
        (tools, told), (routed_tools, routed_told) = direct_and_routed(home, cases)
    assert tools.items() <= routed_tools.items()
    assert {name.split("__")[1] for name in routed_tools} == set(cases)
    better = set()
    for call, routed in routed_told.items():
        tool, server = call.split()[0], call.split("__")[1]
        assert tool in routed_tools
        assert "error" not in routed
        assert routed["result"].startswith(FAILURE_MARK) == (tool == "mcp__failing__fail")
        # Hermes answers a call to a tool that it lacks with one of a similar name.
        if tool not in tools or "error" in told[call]:
            better.add(server)
        else:
            assert routed == told[call]
    assert better == cases.keys() & {
        *("any_of", "no_output", "php", "sloppy", "nameless", "greeting", "bad_page", "blocks"),
        *("failing", "hates_header", "cut_body", "cut_event", "restart_json", "restart_text"),
    }
