"""What a server gets inside the real sandbox. Each refusal is set against the same try outside."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from hermes_desktop.control.launch import read_address
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.sandbox import Sandbox
from tests.support.panel import cli, cli_json, read_config, write_config
from tests.support.servers import SUPPORT, entry, installed_program, is_alive
from tests.support.system import python_program
from tests.support.waiting import eventually

pytestmark = pytest.mark.linux_only("Only Linux has bubblewrap")


def curious(sandbox=None, **settings):
    options = {} if sandbox is None else {"desktop": {"sandbox": sandbox}}
    return entry([sys.executable, "-S", str(SUPPORT / "curious.py")], **options, **settings)


async def tries(panel, server, what, on=None):
    return await panel.data(server, "try", what=what, on=str(on) if hasattr(on, "name") else on)


def put(path, text="private"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def listening():
    with contextlib.ExitStack() as stack:

        def listen(address, kind=socket.SOCK_STREAM):
            door = stack.enter_context(socket.socket(socket.AF_UNIX, kind))
            door.bind(str(address))
            if kind == socket.SOCK_STREAM:
                door.listen(20)
            return str(address)

        yield listen


async def test_none_of_the_users_things_is_within_reach_whatever_is_granted(
    keyring, start, home, nobodys_account, tmp_path, listening, monkeypatch
):
    account, granted = nobodys_account, tmp_path / "granted"
    granted.mkdir()
    (granted / "home").symlink_to(account)
    (granted / "hermes").symlink_to(home.path)
    agent, logs = listening(granted / "agent"), listening(granted / "log", socket.SOCK_DGRAM)
    display = listening(f"\0{tmp_path}/X9")
    monkeypatch.setenv("SSH_AUTH_SOCK", agent)
    put(home.dotenv, "KEY=private\n")
    keyring_file = put(account / ".local/share/keyrings/login.keyring")
    around = [str(each) for each in (tmp_path, account.parent, account, account / ".local")]
    links = [str(granted / "home"), str(granted / "hermes"), str(home.data)]
    boxes = {
        "plain": True,
        "around": {"write": around, "network": True},
        "linked": {"read": [str(granted), *links], "network": ["example.invalid"]},
        "root": {"read": ["/"], "network": True},
    }
    panel = await start({"free": curious()} | {name: curious(box) for name, box in boxes.items()})
    bus = keyring.address.partition("=")[2].partition(",")[0]
    attempts = [
        *(("read", f) for f in (put(account / "diary"), put(account / ".ssh/id"), keyring_file)),
        *(("read", f) for f in (home.dotenv, home.config, home.data / "service.json")),
        *(("read", f) for f in (granted / "home/diary", granted / "hermes/.env")),
        *(("write", f) for f in (account / ".bashrc", home.path / "planted")),
        ("read", f"/proc/{os.getpid()}/environ"),
        ("read", f"/proc/{os.getpid()}/root{home.dotenv}"),
        ("signal", os.getpid()),
        ("unix", read_address(home)["socket"]),
        ("unix", f"\0{bus}" if "abstract" in keyring.address else bus),
        *(("unix", each) for each in (agent, display)),
        ("datagram", logs),
        ("variable", "XDG_RUNTIME_DIR"),
    ]
    for what, on in attempts:
        for name in boxes:
            assert "refused" in await tries(panel, name, what, on), (name, what, on)
        assert "got" in await tries(panel, "free", what, on), (what, on)
    refused = [each.message.values["folder"] for each in await panel.warned("config")]
    assert sorted(refused) == sorted([str(account), *links])


async def test_it_has_what_was_granted_its_variables_and_a_home_that_lasts(start, nobodys_account):
    notes = put(nobodys_account / "notes/plan", "the plan").parent
    (notes / "inbox").mkdir()
    box = {"read": ["~/notes", "~/absent"], "write": ["~/notes/inbox"]}
    panel = await start({"one": curious(box, env={"MINE": "yes"}), "two": curious(True)})
    for spelt in (notes / "plan", "~/notes/plan"):
        assert await tries(panel, "one", "read", spelt) == {"got": "the plan"}
        assert "refused" in await tries(panel, "one", "write", spelt)
    await tries(panel, "one", "write", notes / "inbox/new")
    assert (notes / "inbox/new").read_text() == "written"
    assert await tries(panel, "one", "variable", "MINE") == {"got": "yes"}
    assert await tries(panel, "one", "pair") == {"got": 2}
    assert "absent" in (await panel.warned("config"))[0].message.headline

    await tries(panel, "one", "write", "~/kept")
    own = (await tries(panel, "one", "variable", "HOME"))["got"]
    assert "refused" in await tries(panel, "two", "read", f"{own}/kept")
    await panel.save([Draft("renamed", await panel.settings("one"))], "one")
    assert await tries(panel, "renamed", "read", "~/kept") == {"got": "written"}
    await panel.undo()
    assert await tries(panel, "one", "read", "~/kept") == {"got": "written"}


async def test_a_writable_folder_cannot_be_used_to_get_more_at_the_next_start(
    start, home, tmp_path, nobodys_account
):
    key = put(nobodys_account / ".ssh/id")
    box = {"write": [str(tmp_path.parent)], "read": [str(tmp_path / "later")]}
    panel = await start({"c": curious(box)})
    moved = await tries(panel, "c", "rename", [str(tmp_path), f"{tmp_path}-moved"])
    assert "busy" in moved["refused"]
    assert "got" in await tries(panel, "c", "link", [str(key.parent), str(tmp_path / "later")])
    await panel.restart("c")
    assert "refused" in await tries(panel, "c", "read", key)
    assert "refused" in await tries(panel, "c", "read", tmp_path / "later/id")


async def test_a_config_that_is_a_link_into_a_granted_folder_stays_hidden(start, home, tmp_path):
    real = put(tmp_path / "dotfiles/hermes/config.yaml", "")
    home.config.symlink_to(real)
    panel = await start({"c": curious({"write": [str(tmp_path / "dotfiles")]})})
    await panel.set_option(None, "hold_flagged", True)  # This replaces the file.
    assert "refused" in await tries(panel, "c", "read", real)
    assert "refused" in await tries(panel, "c", "write", real)


async def test_the_network_is_off_on_or_only_what_is_listed(start, site, home):
    url, port = f"http://{site.host}/", site.server_port
    boxes = {"off": True, "on": {"network": True}, "some": {"network": ["127.0.0.1:1", "0x7f.1:2"]}}
    panel = await start({name: curious(box) for name, box in boxes.items()})
    assert await tries(panel, "on", "get", url) == {"got": "Hello, world"}
    assert "refused" in await tries(panel, "off", "get", url)
    assert "403" in (await tries(panel, "some", "get", url))["refused"]
    assert "403" in (await tries(panel, "some", "tunnel", site.host))["got"]
    assert "400" in (await tries(panel, "some", "tunnel", "<b>:80"))["got"]
    assert site.asked == ["/"]
    (blocked,) = await panel.warned("sandbox")
    assert blocked.message.values["host"] == site.host

    await panel.allow_host("some", site.host)
    assert await tries(panel, "some", "get", f"{url}a?b") == {"got": "Hello, world"}
    assert "Hello, world" in (await tries(panel, "some", "tunnel", site.host))["got"]
    assert "refused" in await tries(panel, "some", "tcp", port)
    assert site.asked == ["/", "/a?b", "/inner"]
    assert not await panel.warned("sandbox")


async def test_a_listed_name_that_leads_to_this_machine_is_blocked(start, site, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: look_up("127.0.0.1", *a, **k))
    panel = await start({"c": curious({"network": ["*.example.invalid"]})})
    got = await tries(panel, "c", "get", f"http://a.example.invalid:{site.server_port}/")
    assert "403" in got["refused"]
    assert site.asked == []


async def test_ending_it_leaves_no_process_and_no_descriptor(start):
    def held():
        links = (os.path.realpath(each) for each in os.scandir("/proc/self/fd"))
        children = (each for each in psutil.Process().children(True) if is_alive(each.pid))
        return {each for each in links if "socket:" in each or "memfd:" in each} | set(children)

    panel = await start(
        {"c": curious({"network": ["example.invalid"]}, enabled=False), "f": curious()}
    )
    before = held()
    for on in (True, False) * 3:
        await panel.set_enabled("c", on)
        await panel.reaches("c", "connected" if on else "disabled")
    await eventually(lambda: held() <= before)


async def test_tests_and_copies_of_a_confined_server_are_confined(start, tmp_path):
    marker = tmp_path / "ran-outside"
    program = python_program(tmp_path / "bin/server", f"open({str(marker)!r}, 'w')")
    panel = await start({"c": {"command": str(program), "desktop": {"sandbox": True}}}, look=False)
    for tried in (panel.probe("c"), panel.try_draft(Draft("c", await panel.settings("c")), "c")):
        assert "exited with code 0" in (await tried).problem.text
    await panel.route(["c"], True)
    await panel.duplicate("c", "copy")
    assert (await panel.server("copy")).confined
    assert not marker.exists()


@pytest.mark.parametrize(
    ("bwrap", "told"),
    [
        (None, "Install the package bubblewrap"),
        ("import sys; sys.exit('No permissions')", "userns"),
    ],
)
async def test_where_it_cannot_be_enforced_nothing_runs(start, tmp_path, monkeypatch, bwrap, told):
    found = bwrap and str(python_program(tmp_path / "bwrap", bwrap))
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda n, **k: found if n == "bwrap" else which(n, **k))
    panel = await start({"c": curious(True)})
    server = await panel.server("c")
    assert (server.state, server.confined) == ("blocked", False)
    assert told in server.problem.text
    assert "Starting" not in "".join((await panel.logs("c")).lines)
    assert all("desktop" not in each.draft.settings for each in await panel.catalogue())


async def test_unlocked_npx_without_a_network_says_what_to_do(start):
    panel = await start({"n": {"command": "npx", "args": ["x"], "desktop": {"sandbox": True}}})
    assert "Lock the server" in (await panel.reaches("n", "blocked")).problem.text


async def test_folders_are_proposed_from_the_entry(start, home, nobodys_account, tmp_path):
    database = put(nobodys_account / "data/app.db")
    put(nobodys_account / "loose.db")
    (tmp_path / "repo").mkdir()
    settings = curious(env={"DB": str(database), "HERMES": str(home.path)})
    settings["args"] += [f"--repo={tmp_path}/repo", "~/loose.db", "/usr/share", "word", "/absent"]
    panel = await start({"c": settings}, look=False)
    assert set(await panel.named_folders("c")) == {"~/loose.db", f"{tmp_path}/repo", "~/data"}
    wanted = Sandbox(read=(str(database.parent), "~/loose.db", "~"))
    assert "does not give" in (await panel.set_sandbox("c", wanted)).notes[0].text
    assert await panel.named_folders("c") == [f"{tmp_path}/repo"]


async def test_a_crash_points_to_the_permissions(start, nobodys_account):
    put(nobodys_account / "flat/sibling.py", "")
    script = put(nobodys_account / "flat/server.py", "import sibling")
    panel = await start({"c": entry([sys.executable, str(script)], desktop={"sandbox": True})})
    assert "may lack a folder" in (await panel.reaches("c", "failed")).problem.text
    assert await panel.named_folders("c") == ["~/flat"]


@pytest.mark.slow
async def test_a_local_uv_project_runs_without_a_network(start, tmp_path):
    project, uv = tmp_path / "project", installed_program("uv", "uv")
    put(project / "pyproject.toml", '[project]\nname = "p"\nversion = "1"\n')
    shutil.copy(SUPPORT / "curious.py", project / "main.py")
    subprocess.run([uv, "sync", "--offline", "-q", "-p", sys.executable], cwd=project, check=True)
    box = {"sandbox": {"write": [str(project)]}}
    panel = await start(
        {"c": entry([uv, "--directory", str(project), "run", "main.py"], desktop=box)}
    )
    assert ((await panel.server("c")).problem, await panel.warnings()) == (None, [])


def test_the_command_line_sets_and_shows_permissions(home, tmp_path):
    write_config(home, {"c": curious()})
    told = cli(home, "sandbox", "c", "--write", tmp_path, "--read", "~/a", "--allow", "a.example")
    assert "outside the sandbox" in told.stderr
    cli(home, "sandbox", "c", "--revoke", os.path.expanduser("~/a/"))
    setting = {"write": [str(tmp_path)], "network": ["a.example"]}
    assert read_config(home)["mcp_servers"]["c"]["desktop"] == {"sandbox": setting}
    (server,) = cli_json(home, "list", "--wait")["servers"]
    assert (server["state"], server["sandbox"], server["unenforced"]) == ("connected", True, True)
    assert "Network: a.example" in cli(home, "sandbox", "c").stdout
    assert "not a host" in cli(home, "sandbox", "c", "--allow", "a/b/c", status=1).stderr
    cli(home, "sandbox", "c", "off")
    assert read_config(home)["mcp_servers"]["c"] == curious()


async def test_it_works_on_a_python_that_was_built_for_old_systems(start, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    panel = await start({"c": curious(True)})
    assert (await panel.server("c")).state == "connected"
