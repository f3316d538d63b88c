import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from hermes_desktop.control import launch
from hermes_desktop.control.client import connect
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.timing import Timing
from hermes_desktop.platform import local_socket
from hermes_desktop.service.host import serve
from tests.support.panel import cli, cli_json, write_config
from tests.support.servers import is_alive, puppet
from tests.support.system import KILL, is_private
from tests.support.waiting import eventually, until


def service_pid(home):
    return cli_json(home, "service", "start")["pid"]


def test_many_starters_get_one_service_whose_socket_is_private(home):
    assert cli_json(home, "service", "status") == {"running": False, "pid": None}
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(service_pid, [home] * 4))) == 1
    assert is_private(home.data)
    assert is_private(launch.read_address(home).get("socket", home.data / launch.ADDRESS_FILE))


def test_a_deep_home_works_and_a_stale_socket_is_cleared(tmp_path):
    home = Home(tmp_path.joinpath(*["a-rather-long-folder-name"] * 8))
    first, stale = service_pid(home), launch.read_address(home).get("socket", "")
    os.kill(first, KILL)
    until(lambda: not is_alive(first))
    try:
        assert service_pid(home) != first
        assert not os.path.exists(stale)
    finally:
        cli(home, "service", "stop")


def test_a_newer_client_restarts_an_older_service(home):
    old = service_pid(home)
    address = launch.read_address(home) | {"version": "0.0.1"}
    (home.data / launch.ADDRESS_FILE).write_text(json.dumps(address))
    assert service_pid(home) != old


@pytest.mark.not_on_windows("Windows lets nobody delete the lock of a running service")
def test_a_service_whose_home_is_deleted_ends(home):
    pid = service_pid(home)
    shutil.rmtree(home.path)
    successor = service_pid(home)
    until(lambda: not is_alive(pid))
    assert service_pid(home) == successor


async def test_a_frozen_service_is_reported_and_can_be_stopped(home, monkeypatch):
    psutil.Process(pid := service_pid(home)).suspend()
    monkeypatch.setattr("hermes_desktop.control.client._ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(launch, "_HANG_UP_SECONDS", 0.2)
    with pytest.raises(PanelError, match="service stop"):
        await connect(home)
    assert launch.stop_service(home, patience=0.2)
    await eventually(lambda: not is_alive(pid))


def test_a_store_from_a_newer_release_is_named_and_left_alone(home):
    write_config(home, {"p": puppet()})
    cli(home, "list", "--wait")
    cli(home, "service", "stop")
    (store,) = (home.data / "servers").iterdir()
    store.write_text(newer := '{"format": 99, "data": {}}')
    assert "newer Hermes Desktop" in cli(home, "warnings").stdout
    assert store.read_text() == newer


async def test_the_service_ends_after_its_last_client_unless_told_to_stay(home):
    for stay in (False, True):
        write_config(home, {}, mcp={"desktop": {"keep_running": stay}})
        ready = asyncio.Event()
        service = asyncio.create_task(serve(home, ready, timing=Timing(linger=0.1)))
        await ready.wait()
        assert not await serve(home)
        done, _ = await asyncio.wait([service], timeout=1 if stay else 30)
        assert bool(done) != stay
    await asyncio.to_thread(launch.stop_service, home)
    assert await service


async def test_a_client_that_loses_the_service_is_told(home):
    async with await connect(home) as client:
        os.kill(int(launch.read_address(home)["pid"]), KILL)
        await client.wait_closed()
        with pytest.raises(PanelError, match="service stopped"):
            await client.api.servers()


@pytest.fixture
def dying(home, monkeypatch):
    """A service that takes one more connection, and dies without reading it."""
    (service := psutil.Process(service_pid(home))).suspend()
    connect_to = local_socket.connect
    last_moment = threading.Timer(0.2, service.kill)

    def connect_and_lose(address):
        monkeypatch.setattr(local_socket, "connect", connect_to)
        link = connect_to(address)
        last_moment.start()
        return link

    monkeypatch.setattr(local_socket, "connect", connect_and_lose)
    yield service
    last_moment.join()


async def test_a_client_that_meets_a_dying_service_starts_another(home, dying):
    async with await connect(home) as client:
        assert await client.api.servers() == []
    assert launch.running_pid(home) not in (None, dying.pid)


def test_a_starter_that_meets_a_dying_service_starts_another(home, dying):
    """`service start` and the far end of an SSH link do just this."""
    launch.reach(home, {"role": "status"}).close()
    assert launch.running_pid(home) not in (None, dying.pid)


async def test_a_dying_service_does_not_count_as_running(home, dying):
    with pytest.raises(PanelError, match="not running"):
        await connect(home, start=False)


async def test_a_subscriber_gets_a_snapshot_and_then_changes(start):
    panel = await start({"p": puppet()})
    await panel.subscribe()
    assert (panel.updates[0].order, panel.updates[0].panel.first_run) == (("p",), True)
    assert panel.updates[-1].tools["p"][0].enabled
    await panel.set_tools_enabled("p", ["echo"], False)
    assert not panel.updates[-1].tools["p"][0].enabled
    await panel.trace(True)
    await panel.call("p", "fail", {"text": "token=abcdef"})
    traced = await eventually(lambda: [each for update in panel.updates for each in update.traced])
    assert [(each.kind, "abcdef" in each.body) for each in traced] == [
        ("request", False),
        ("result", False),
    ]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("relay", ["asyncio", "msgspec", "yaml", "dataclasses"]),
        ("cli.main", ["mcp", "yaml", "PySide6", "keyring"]),
        ("gui.app", ["mcp", "keyring"]),
        ("service.process", ["mcp", "PySide6", "keyring"]),
    ],
)
def test_front_ends_start_without_the_heavy_libraries(module, unwanted):
    code = f"import sys, hermes_desktop.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not set(unwanted) & set(loaded.stdout.split())
