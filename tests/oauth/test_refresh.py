import asyncio
import contextlib
import os
import subprocess
import time
from types import SimpleNamespace

import pytest

from hermes_desktop.control import launch
from hermes_desktop.control.client import connect
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.timing import Timing
from tests.support.panel import PROGRAM, cli_json, running_panel, text_of, write_config
from tests.support.provider import sign_in
from tests.support.servers import is_alive
from tests.support.system import KILL
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("keyring")]


@pytest.fixture
async def panel(provider, start):
    panel = await start({"cloud": provider.entry(supports_parallel_tool_calls=True)})
    await sign_in(panel, "cloud")
    return panel


@pytest.mark.parametrize("rotate", [True, False], ids=["rotating", "no new refresh token"])
async def test_a_login_outlasts_expiries_and_restarts(provider, home, rotate):
    provider.control(seconds=2, rotate=rotate)
    write_config(home, {"cloud": provider.entry()})
    async with running_panel(home) as panel:
        await sign_in(panel, "cloud")
        login = (await panel.server("cloud")).login

    for _ in range(2):
        await eventually(lambda login=login: time.time() > login.expires_at)
        before = provider.refreshes
        async with running_panel(home) as panel:
            assert await panel.text("cloud", "whoami") == "user may read"
            login = (await panel.server("cloud")).login
        assert provider.refreshes > before
    assert provider.control()["errors"] == []


async def test_a_token_is_renewed_ahead_of_time_without_any_call(provider, start):
    provider.control(seconds=4)
    panel = await start({"cloud": provider.entry()}, timing=Timing(renew_ahead=1))
    await sign_in(panel, "cloud")
    await eventually(lambda: provider.refreshes >= 2)
    assert await panel.text("cloud", "whoami") == "user may read"
    assert provider.control()["errors"] == []


async def test_a_renewal_that_fell_due_before_connecting_is_made_up_for(
    provider, start, monkeypatch
):
    provider.control(seconds=3600)
    late = SimpleNamespace(time=lambda: time.time() + (0 if provider.refreshes else 3590))
    monkeypatch.setattr("hermes_desktop.engine.auth.tokens.time", late)
    await sign_in(await start({"cloud": provider.entry()}), "cloud")
    await eventually(lambda: provider.refreshes)
    assert provider.control()["errors"] == []


async def test_twenty_401s_at_once_cause_one_refresh_and_each_call_runs_once(provider, panel):
    connected_at = (await panel.server("cloud")).connected_at
    provider.reject_tokens(gather=20)

    answers = await asyncio.gather(*(panel.text("cloud", "whoami") for _ in range(20)))

    assert answers == ["user may read"] * 20
    assert provider.refreshes == 1
    assert len(provider.control()["calls"]) == 20
    assert (await panel.server("cloud")).connected_at == connected_at


async def test_two_processes_share_one_rotating_grant(provider, panel, home):
    second = Home(home.path, home.path / "second.yaml")
    write_config(second, {"cloud": provider.entry()})
    with contextlib.ExitStack() as stack:
        stack.callback(launch.stop_service, second)
        async with await connect(second) as other:
            await other.api.look(None, True)
            for _ in range(3):
                provider.reject_tokens(gather=2)
                calls = (api.call("cloud", "whoami", {}) for api in (panel, other.api))
                assert list(map(text_of, await asyncio.gather(*calls))) == ["user may read"] * 2

    assert provider.refreshes == 3
    assert provider.control()["errors"] == []


async def test_a_crash_in_the_middle_of_a_refresh_does_not_stall_the_next_start(provider, home):
    # A lock left in the keyring would last 75 s, and so outlast this timeout.
    write_config(home, {"cloud": provider.entry(connect_timeout=30)})
    async with running_panel(home) as panel:
        await sign_in(panel, "cloud")
    provider.reject_tokens(holdRefresh=True)
    command = [PROGRAM, "--home", str(home.path), "call", "cloud", "whoami"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        await eventually(lambda: provider.control()["held"])
        service = int(launch.read_address(home)["pid"])
        os.kill(service, KILL)
        await eventually(lambda: not is_alive(service))
    provider.control(holdRefresh=False)

    assert text_of(cli_json(home, "call", "cloud", "whoami")) == "user may read"


async def test_a_client_that_the_provider_forgot_is_registered_again(provider, panel):
    provider.reject_tokens(forgetClients=True)

    with pytest.raises(PanelError, match="Sign-in needed"):
        await panel.call("cloud", "whoami", {})
    assert not (await panel.reaches("cloud", "needs_login")).login.signed_in
    await sign_in(panel, "cloud")

    assert await panel.text("cloud", "whoami") == "user may read"
    assert len(provider.control()["clients"]) == 2


@pytest.mark.not_on_windows("Credential Manager is never locked")
async def test_calls_do_not_touch_the_keyring(keyring, panel):
    with keyring.unanswering():
        assert await panel.text("cloud", "whoami") == "user may read"
        assert (await panel.panel()).vault.state == "ready"


@pytest.mark.not_on_windows("Credential Manager is never locked")
async def test_a_locked_keyring_spends_no_refresh_token(keyring, provider, panel):
    keyring.lock()
    provider.reject_tokens()

    with pytest.raises(PanelError, match="keyring is locked"):
        await panel.call("cloud", "whoami", {})
    assert (await panel.reaches("cloud", "failed")).problem.code == "vault"
    assert provider.refreshes == 0

    keyring.unlock()
    await panel.unlock_vault()
    assert await panel.text("cloud", "whoami") == "user may read"


@pytest.mark.not_on_windows("Credential Manager is never locked")
async def test_tokens_renewed_as_the_keyring_locks_are_saved_once_it_opens(
    keyring, provider, panel
):
    provider.reject_tokens(holdRefresh=True)
    call = asyncio.create_task(panel.text("cloud", "whoami"))
    await eventually(lambda: provider.control()["held"])
    keyring.lock()
    provider.control(holdRefresh=False, release=True)

    assert await call == "user may read"
    keyring.unlock()
    await panel.unlock_vault()
    await eventually(lambda: keyring.holds(provider.latest["refresh_token"]))
