import asyncio
import os
import shlex
import sys

import pytest

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.connection.server_log import telling_lines
from hermes_desktop.connection.transports.stdio import StdioTransport
from hermes_desktop.engine.engine import Engine
from hermes_desktop.engine.launch.executable import child_environment, find_executable
from hermes_desktop.platform.commands import WindowsRules
from hermes_desktop.platform.environment import WINDOWS_VARIABLES
from tests.support.agents import raw_agent
from tests.support.hermes import pretend_installed
from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.system import ENDINGS, KILL, UNDER_WINE, WINDOWS, open_handles, wrapper
from tests.support.waiting import eventually, until


def launcher_in(folder, name):
    return str(wrapper(folder / name, puppet()))


async def test_a_child_sees_only_the_allowed_variables_and_its_own(start, monkeypatch):
    for name in ("LOGNAME", "AWS_SECRET_ACCESS_KEY", "XDG_THING", "LC_ALL", "TMPDIR"):
        monkeypatch.setenv(name, {"LC_ALL": "C.UTF-8", "TMPDIR": "/tmp"}.get(name, "x"))
    panel = await start({"p": puppet(env={"MY_FLAG": 1})})
    seen = (await panel.data("p", "info"))["env"]
    allowed = {"PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR", "MY_FLAG"}
    allowed |= WINDOWS_VARIABLES if WINDOWS else set()
    any_of = ("XDG_", "WINE") if UNDER_WINE else "XDG_"  # Wine adds its own to each process.
    assert {name for name in seen if not name.startswith(any_of)} <= allowed
    assert (seen["MY_FLAG"], seen["XDG_THING"], seen["LC_ALL"]) == ("1", "x", "C.UTF-8")


async def test_a_launcher_in_a_usual_folder_is_found_on_a_minimal_path(
    start, monkeypatch, nobodys_account
):
    file = launcher_in(nobodys_account / ".local" / "bin", "my-uvx")
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    server = await (await start({"p": {"command": "my-uvx"}})).server("p")
    assert (server.state, server.executable) == ("connected", file)


@pytest.mark.not_on_windows("Windows has no login shell")
async def test_the_login_shell_supplies_path_and_variables(start, nobodys_account):
    launcher_in(nobodys_account / "odd", "my-npx")
    (nobodys_account / ".profile").write_text(
        'echo noise\nexport PATH="$HOME/odd:$PATH" SHY=found\n'
    )
    panel = await start({"p": {"command": "my-npx", "env": {"GOT": "${SHY}"}}})
    assert (await panel.data("p", "info"))["env"]["GOT"] == "found"


def test_windows_finds_the_bundled_npx_by_pathext(tmp_path):
    (tmp_path / "node").mkdir()
    for name in ("npx", "npx.cmd"):
        (tmp_path / "node" / name).touch()
    environ = {"PATHEXT": ".EXE;.CMD", "HOME": str(tmp_path)}
    assert find_executable("npx", environ, tmp_path, tmp_path, WindowsRules()) == str(
        tmp_path / "node" / "npx.cmd"
    )
    kept = child_environment({"SystemRoot": "C:", "TOKEN": "x"}, {}, "/n/npx.cmd", WindowsRules())
    assert set(kept) == {"SystemRoot", "PATH"}


@pytest.mark.not_on_windows("Windows has no executable mode")
def test_a_file_that_is_not_executable_is_named(tmp_path):
    (tmp_path / "server.py").touch()
    with pytest.raises(Halt, match=r"server\.py is not executable.*chmod"):
        find_executable("./server.py", {}, tmp_path, tmp_path)


async def test_failures_to_start_name_their_cause_and_spare_the_others(start, tmp_path):
    panel = await start(
        {
            "missing": {"command": "no-such-launcher"},
            "crash": puppet({"exit": "ModuleNotFoundError: No module named 'left_pad'"}),
            "folder": puppet(cwd=str(tmp_path / "gone")),
            "silent": puppet({"gate": tmp_path / "never"}, connect_timeout=0.2),
            "good": puppet(cwd=str(tmp_path)),
        }
    )
    assert (
        "no-such-launcher was not found" in (await panel.reaches("missing", "failed")).problem.text
    )
    assert "left_pad" in (await panel.reaches("crash", "failed")).problem.text
    assert "gone does not exist" in (await panel.reaches("folder", "failed")).problem.text
    assert "within 0.2 s" in (await panel.server("silent")).problem.text
    assert any("left_pad" in line for line in (await panel.logs("crash")).lines)
    assert not any("left_pad" in line for line in (await panel.logs("good")).lines)
    assert (await panel.data("good", "info"))["cwd"] == str(tmp_path)


def test_the_telling_lines_are_the_error_and_not_its_stack():
    stderr = [
        "starting",
        "Error: Cannot find module 'x'",
        *["    at frame (file.js:1)"] * 30,
        "Node.js v20",
    ]
    assert telling_lines(stderr) == "Error: Cannot find module 'x'\nNode.js v20"


async def test_a_banner_on_stdout_is_skipped_logged_and_warned_of_once(start):
    panel = await start({"p": puppet({"banner": 'Welcome!\n{not json\n{"level": 1}\nno newline'})})
    assert await panel.text("p", "emit", stdout="more noise\n") == "emitted"
    assert len(await panel.warned("protocol")) == 1
    assert any("{not json" in line for line in (await panel.logs("p")).lines)


@pytest.mark.parametrize("stubborn", [False, True])
async def test_switching_off_ends_the_whole_tree(start, tmp_path, stubborn):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log, "children": True, "stubborn": stubborn})})
    family = journal(log, "start") + journal(log, "child")
    assert [is_alive(pid) for pid in family] == [True] * 3
    await panel.set_enabled("p", False)
    await eventually(lambda: not any(map(is_alive, family)))


async def test_a_death_is_noticed_while_a_grandchild_holds_the_pipes(start, tmp_path):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log, "children": True})})
    first, children = journal(log, "start")[0], journal(log, "child")
    os.kill(int(first), KILL)
    await eventually(lambda: len(journal(log, "start")) == 2 and not any(map(is_alive, children)))
    assert (await panel.data("p", "info"))["pid"] != int(first)


async def test_a_start_that_is_cancelled_at_any_step_leaves_no_pipe_open(home):
    write_config(home, {"p": puppet()})
    engine = Engine(home)
    await engine.start()
    line = engine.fleet.server("p").main
    prepared, before = await line.prepare(), open_handles()

    async def hold_open():
        async with StdioTransport(line, prepared).open():
            await asyncio.Event().wait()

    for steps in range(10):
        opening = asyncio.create_task(hold_open())
        for _ in range(steps):
            await asyncio.sleep(0)
        opening.cancel()
        await asyncio.wait([opening])
    await engine.close()
    await eventually(lambda: open_handles() <= before)


@pytest.mark.parametrize("ending", ["stop", *ENDINGS])
def test_no_process_outlives_the_service(home, tmp_path, ending):
    log = tmp_path / "journal"
    write_config(home, {"p": puppet({"journal": log, "children": True, "stubborn": True})})
    cli(home, "list", "--wait")
    family = [
        *journal(log, "start"),
        *journal(log, "child"),
        cli_json(home, "service", "status")["pid"],
    ]
    if ending == "stop":
        cli(home, "service", "stop")
        assert not any(map(is_alive, family[:-1]))
    else:
        os.kill(family[-1], ending)
    until(lambda: not any(map(is_alive, family)))


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.not_on_windows("The job ends a server at once, so it has no way out")
def test_nor_does_one_that_a_server_starts_on_its_way_out(home, tmp_path, ending):
    log = tmp_path / "journal"
    write_config(home, {"p": puppet({"journal": log, "children_at_exit": True, "stubborn": True})})
    cli(home, "list", "--wait")
    os.kill(cli_json(home, "service", "status")["pid"], ending)
    until(lambda: len(journal(log, "child")) == 2)
    until(lambda: not any(map(is_alive, journal(log, "child"))))


async def test_a_risky_shell_command_is_blocked_until_approved_and_again_when_it_changes(
    start, home, tmp_path
):
    log, command = tmp_path / "journal", puppet({"journal": tmp_path / "journal"})
    script = f": curl; exec {shlex.join([sys.executable, *command['args']])}"
    shell = {"command": "sh", "args": ["-c", script]}
    if WINDOWS:
        shell = {"command": "cmd", "args": ["/c", str(wrapper(tmp_path / "run", command)), "curl"]}
    panel = await start({"p": shell})
    await panel.route(["p"])
    assert (await panel.server("p")).state == "blocked"
    assert "network" in (await panel.probe("p")).problem.text
    assert not journal(log, "start")
    assert await panel.approve("p") == ["command"]
    await panel.reaches("p", "connected")
    home.config.write_text(home.config.read_text().replace("curl", "wget"))
    await panel.reaches("p", "blocked")


async def test_a_variable_cannot_smuggle_a_risky_command_past_the_check(start, monkeypatch):
    monkeypatch.setenv("SCRIPT", ": cat ~/.ssh/config")
    panel = await start({"p": {"command": "sh", "args": ["-c", "${SCRIPT}"]}})
    assert (await panel.server("p")).state == "blocked"


async def test_a_relative_cwd_starts_where_it_works_and_else_where_hermes_would(
    start, home, tmp_path
):
    project = tmp_path / "project"
    for folder in (project / "theirs", home.path / "ours"):
        folder.mkdir(parents=True)
    (home.path / "data.db").touch()
    with_file = puppet(cwd=".")
    with_file["args"].append("data.db")
    pretend_installed(home, "0.20.1")
    servers = {name: puppet(cwd=name) for name in ("theirs", "ours")}
    await start(servers | {"both": puppet(cwd="."), "file": with_file}, look=False)
    expected = {"theirs": project / "theirs", "ours": home.path / "ours"}
    for name, folder in (expected | {"both": project, "file": home.path}).items():
        async with raw_agent(home, name, cwd=project) as agent:
            assert (await agent.data("info"))["cwd"] == str(folder)


@pytest.mark.parametrize(("command", "product"), [("npx", "Node.js"), ("uvx", "uv,"), ("x", "it,")])
def test_a_missing_launcher_says_what_to_install(command, product, tmp_path, monkeypatch):
    monkeypatch.setattr("hermes_desktop.engine.launch.executable._SYSTEM_WIDE", ())
    with pytest.raises(Halt) as raised:
        find_executable(command, {"HOME": str(tmp_path), "PATH": str(tmp_path)}, tmp_path, tmp_path)
    assert f"Install {product}" in raised.value.message.advice
