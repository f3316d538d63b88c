import asyncio
import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

from hermes_desktop.control import launch
from tests.support.agents import raw_agent
from tests.support.panel import cli_json, write_config
from tests.support.servers import SUPPORT, entry, is_alive, journal, puppet
from tests.support.system import KILL, PROGRAM
from tests.support.waiting import eventually, until

AWKWARD = [
    *("a&b", "%PATH%", "%", "100%%", "!PATH!", "a|b", "<in", ">out", "^", "(x)", "a;b,c=d", ""),
    *("two words", 'say "hi"', '"&echo ran>ran&"', "&echo ran>ran", "C:\\a b\\", 'a\\"b', "文档 é"),
]


def batch_file(folder):
    """As npm writes them, it passes on `%*`."""
    folder.mkdir(parents=True)
    file = folder / "server.cmd"
    file.write_text(f'@"{sys.executable}" "{SUPPORT / "puppet.py"}" %*\n')
    return str(file)


async def test_arguments_reach_a_batch_file_as_typed_and_never_run(start, tmp_path):
    command = [batch_file(tmp_path / "Tools (x86) & more"), "{}", *AWKWARD]
    panel = await start({"p": entry(command, cwd=str(tmp_path))})
    assert (await panel.data("p", "info"))["argv"] == ["{}", *AWKWARD]
    assert not {"ran", "out"} & set(os.listdir(tmp_path))


async def test_a_line_break_is_refused_since_no_batch_file_can_take_it(start, tmp_path):
    panel = await start({"p": entry([batch_file(tmp_path / "bin"), "{}", "a\necho ran"])})
    assert "line break" in (await panel.reaches("p", "failed")).problem.text


async def test_children_of_a_launcher_that_is_quick_do_not_escape(start, tmp_path, monkeypatch):
    """However late the service comes to put a server in its job."""
    from hermes_desktop.platform.windows.jobs import Job

    def add_late(job, pid, add=Job.add):
        subprocess.run([sys.executable, "-c", "import json"], check=True)  # Time for a head start.
        add(job, pid)

    log = tmp_path / "journal"
    monkeypatch.setattr(Job, "add", add_late)
    options = json.dumps({"journal": str(log), "children": True, "stubborn": True})
    panel = await start({"p": entry([sys.executable, str(SUPPORT / "puppet.py"), options])})
    family = journal(log, "start") + journal(log, "child")
    assert [is_alive(pid) for pid in family] == [True] * 3
    await panel.set_enabled("p", False)
    await eventually(lambda: not any(map(is_alive, family)))


async def test_the_service_outlives_the_job_of_the_relay_that_started_it(home):
    from hermes_desktop.platform.windows.jobs import Job

    write_config(home, {"p": puppet()})
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "info"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    suspended = 0x4
    command = [PROGRAM, "connect", "p", *home.arguments]
    with subprocess.Popen(command, creationflags=suspended, **pipes) as relay:
        (job := Job()).add(relay.pid)  # Like the SDK's, it lets nothing break away.
        psutil.Process(relay.pid).resume()
        print(json.dumps(call), file=relay.stdin, flush=True)
        info = json.loads(json.loads(relay.stdout.readline())["result"]["content"][0]["text"])
        descendants = {each.pid for each in psutil.Process(relay.pid).children(recursive=True)}
        job.end()
    assert info["pid"] not in descendants  # Which other agents end one by one.
    async with raw_agent(home, "p") as agent:
        assert (await agent.data("info"))["pid"] == info["pid"]


async def test_variables_are_one_whatever_their_case(start, home, monkeypatch):
    monkeypatch.setenv("FROM_SHELL", "shell")
    monkeypatch.setenv("BOTH", "shell")
    home.dotenv.write_text("both=file\n")
    own = {"A": "${from_Shell}", "B": "${BOTH}", "Temp": "C:\\own", "Path": "C:\\only"}
    seen = (await (await start({"p": puppet(env=own)})).data("p", "info"))["env"]
    assert [seen[name] for name in ("A", "B", "TEMP", "PATH")] == [
        "shell",
        "file",
        "C:\\own",
        "C:\\only",
    ]


async def test_what_windows_programs_need_reaches_a_server_through_a_relay(home):
    names = "COMMONPROGRAMFILES(X86) COMMONPROGRAMW6432 COMPUTERNAME PROGRAMW6432 PUBLIC USERDOMAIN"
    needed = {name: os.environ[name] for name in (*names.split(), "SYSTEMROOT", "OS", "APPDATA")}
    write_config(home, {"p": puppet()})
    async with raw_agent(home, "p") as agent:
        assert needed.items() <= (await agent.data("info"))["env"].items()


def test_a_stopped_service_has_ended_so_its_files_are_free(home):
    service = psutil.Process(cli_json(home, "service", "start")["pid"])
    assert launch.stop_service(home)
    assert not service.is_running()


def test_the_port_of_a_dead_service_is_told_nothing(home):
    os.kill(pid := cli_json(home, "service", "start")["pid"], KILL)
    until(lambda: not is_alive(pid))
    with socket.create_server(("127.0.0.1", int(launch.read_address(home)["port"]))) as taken:
        assert launch.dial(home, {"role": "status"}) is None
        taken.setblocking(False)
        with pytest.raises(BlockingIOError):
            taken.accept()


async def test_the_port_serves_nobody_without_the_token(start, home):
    await start({"p": puppet()})
    reader, writer = await asyncio.open_connection("127.0.0.1", launch.read_address(home)["port"])
    greeting = {"role": "relay", "server": "p", "api": launch.API_VERSION, "token": "0" * 32}
    writer.write(json.dumps(greeting).encode() + b"\n")
    assert await reader.read() == b""
    writer.close()


def test_nul_is_no_terminal_so_nothing_prompts(home):
    command = [PROGRAM, *home.arguments, "secret", "set", "key"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=90)
    assert (done.returncode, b"is empty" in done.stderr) == (1, True)
