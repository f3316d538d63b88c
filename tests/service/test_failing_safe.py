"""Bookkeeping fails open: calls and the way out survive the loss of it."""

import asyncio
import json
import os
import subprocess

import psutil
import pytest

from hermes_desktop.control import launch
from hermes_desktop.platform.spare_folder import existing_spare
from tests.support.agents import raw_agent
from tests.support.panel import PROGRAM, cli, cli_json, running_panel, text_of, write_config
from tests.support.servers import is_alive, journal, puppet
from tests.support.system import WINDOWS
from tests.support.waiting import eventually

# Root may write anywhere, unless it gives that right up.
AS_A_USER = [] if WINDOWS or os.getuid() else ["setpriv", "--bounding-set=-dac_override"]
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "echo"}}


def as_a_user(home, *arguments):
    command = [*AS_A_USER, PROGRAM, *arguments, *home.arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("used_before", [True, False])
@pytest.mark.not_on_windows("Windows has no read-only mode for folders")
def test_with_a_read_only_folder_calls_and_unrouting_work_and_a_warning_says_so(home, used_before):
    write_config(home, {"p": puppet()})
    direct = home.config.read_text()
    cli(home, "route", "--all", "--yes")
    cli(home, "list", "--wait")
    cli(home, "service", "stop")
    if not used_before:
        subprocess.run(f"rm -r {home.data}/*", shell=True, check=True)
    subprocess.run(["chmod", "-R", "a-w", home.data], check=True)
    try:
        pipe, command = subprocess.PIPE, [*AS_A_USER, PROGRAM, "connect", "p", *home.arguments]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as relay:
            print(json.dumps(CALL), file=relay.stdin, flush=True)
            assert text_of(json.loads(relay.stdout.readline())["result"]) == "echo"
        assert "history, logs, approvals and undo are not kept" in as_a_user(home, "warnings")
        as_a_user(home, "unroute", "--all", "--yes")
        assert home.config.read_text() == direct
        as_a_user(home, "service", "stop")
        assert existing_spare(home) is None
    finally:
        subprocess.run(["chmod", "-R", "u+w", home.data], check=True)


@pytest.mark.linux_only("Only Linux can change the limits of a running process")
async def test_a_service_without_file_descriptors_stays_with_its_calls(home, tmp_path):
    log, gate = tmp_path / "journal", tmp_path / "gate"
    write_config(home, {"p": puppet({"journal": log})})
    async with raw_agent(home, "p") as agent:
        slow = agent.begin("tools/call", name="sleep", arguments={"until": str(gate)})
        await eventually(lambda: journal(log, "call"))
        service = psutil.Process(int(launch.read_address(home)["pid"]))
        usual = service.rlimit(psutil.RLIMIT_NOFILE)
        service.rlimit(psutil.RLIMIT_NOFILE, (3, usual[1]))
        await asyncio.sleep(6)  # The shortage itself, which must outlast a look at the home.
        gate.touch()
        assert "together" in text_of((await agent.reply(slow))["result"])
        assert text_of(await agent.call("echo")) == "echo"
        service.rlimit(psutil.RLIMIT_NOFILE, usual)
    assert cli_json(home, "service", "status")["pid"] == service.pid


DAMAGED = ['{"format": "1", "vers', '{"pid": null, "socket": null, "version": null}', "[]"]


@pytest.mark.parametrize("damaged", DAMAGED)
async def test_a_damaged_address_is_replaced_and_stops_nothing(home, damaged):
    write_config(home, {"p": puppet()})
    file = home.private_folder() / launch.ADDRESS_FILE
    file.write_text(damaged)
    async with raw_agent(home, "p") as agent:
        address = json.loads(file.read_text())
        file.write_text(damaged)
        if WINDOWS:  # Nothing else knows the port, so the service must notice by itself.
            await eventually(lambda: "pid" in launch.read_address(home))
        assert cli_json(home, "service", "status")["pid"] == int(address["pid"])
        assert json.loads(file.read_text()) == address
        file.write_text(damaged)
        assert cli(home, "call", "p", "echo").stdout.strip() == "echo"
        assert text_of(await agent.call("echo")) == "echo"
        assert is_alive(address["pid"])


async def test_a_stored_file_of_a_newer_release_is_named_and_left_alone(home):
    write_config(home, {"p": puppet(), "q": puppet()})
    async with running_panel(home):
        pass
    (file,) = (home.data / "servers").glob("p-*.json")
    file.write_text(newer := file.read_text().replace('"format": 1', '"format": 99'))
    async with running_panel(home) as panel:
        assert [await panel.text(name, "echo") for name in "pq"] == ["echo", "echo"]
        (warning,) = await panel.warnings()
        assert str(file) in warning.message.text
    assert file.read_text() == newer


@pytest.mark.not_on_windows("Windows lets nobody delete a working folder")
def test_a_relay_starts_the_service_from_a_deleted_folder(home, tmp_path):
    write_config(home, {"p": puppet()})
    (gone := tmp_path / "gone").mkdir()
    command = ["sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", PROGRAM, "connect", "p"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *home.arguments], cwd=gone, **pipes) as relay:
        print(json.dumps(CALL), file=relay.stdin, flush=True)
        assert text_of(json.loads(relay.stdout.readline())["result"]) == "echo"
