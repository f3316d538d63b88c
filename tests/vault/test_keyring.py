import os
import subprocess
import sys

import pytest

from hermes_desktop.control import launch
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.views import SecretView
from hermes_desktop.vault import vault
from hermes_desktop.vault.bus import Buses
from tests.support.fake_keyrings import LikeWindows
from tests.support.keyring import files_holding
from tests.support.panel import cli, cli_json, read_config, running_panel, write_config
from tests.support.servers import SUPPORT, is_alive, puppet
from tests.support.waiting import eventually, until

FAKES = "tests.support.fake_keyrings"
SERVERS = {"needy": puppet(env={"VALUE": "${keyring:a/KEY}"}), "plain": puppet()}


async def value_seen(panel):
    return (await panel.data("needy", "info"))["env"]["VALUE"]


async def test_changing_a_secret_restarts_its_users_and_no_others(keyring, start, home):
    panel = await start(SERVERS)
    problem = (await panel.server("needy")).problem
    assert (problem.code, problem.values["key"]) == ("secret", "a/KEY")
    assert await panel.secrets() == [SecretView("a/KEY", False, ("needy",))]
    bystander = (await panel.data("plain", "info"))["pid"]

    for value in ("first-value", "second ünïcode ${HOME}\nvalue"):
        await panel.set_secret("a/KEY", value)
        assert await value_seen(panel) == value
    await panel.set_secret("spare", "unused-value")

    assert await panel.secrets() == [
        SecretView("a/KEY", True, ("needy",)),
        SecretView("spare", True, ()),
    ]
    assert keyring.holds("unused-value")
    await panel.remove_secret("a/KEY")
    assert (await panel.reaches("needy", "failed")).problem.code == "secret"
    assert len(keyring.items()) == 1
    assert (await panel.data("plain", "info"))["pid"] == bystander


async def test_each_home_has_its_own_secrets(keyring, start, tmp_path):
    await (await start({})).set_secret("a/KEY", "of the first home")
    other = Home(tmp_path)
    write_config(other, SERVERS)

    async with running_panel(other) as panel:
        assert (await panel.server("needy")).problem.code == "secret"


@pytest.mark.not_on_windows("Credential Manager is never locked")
async def test_a_locked_keyring_is_named_and_blocks_nothing_else(keyring, start, home):
    write_config(home, {})
    async with running_panel(home) as panel:
        await panel.set_secret("a/KEY", "the-value")
    keyring.lock()

    panel = await start(SERVERS)

    assert (await panel.server("needy")).problem.code == "vault"
    assert (await panel.panel()).vault.state == "locked"
    assert await panel.secrets() == [SecretView("a/KEY", True, ("needy",))]
    assert await panel.text("plain", "echo") == "echo"
    with pytest.raises(PanelError, match="keyring is locked"):
        await panel.set_secret("other", "lost-value")
    keyring.unlock()
    await panel.unlock_vault()
    assert await value_seen(panel) == "the-value"


@pytest.mark.not_on_windows("Credential Manager is never locked")
async def test_a_keyring_that_hangs_counts_as_locked_until_it_answers(keyring, start, monkeypatch):
    panel = await start({})
    await panel.set_secret("a/KEY", "old-value")

    with keyring.unanswering(), monkeypatch.context() as patched:
        patched.setattr(vault, "PATIENCE_SECONDS", 0.2)
        with pytest.raises(PanelError, match="keyring is locked"):
            await panel.set_secret("a/KEY", "refused-value")
        await panel.add("needy", puppet(env={"VALUE": "${keyring:a/KEY}${keyring:b}"}))
        await panel.add("plain", puppet())
        assert (await panel.reaches("needy", "failed")).problem.code == "vault"
        assert await panel.text("plain", "echo") == "echo"

    async def moved_on():
        problem = (await panel.server("needy")).problem
        return problem and problem.code == "secret"

    await eventually(moved_on)
    assert keyring.holds("old-value")


def test_an_unanswered_prompt_does_not_keep_the_service_from_exiting(home):
    write_config(home, SERVERS)
    fake = {"PYTHON_KEYRING_BACKEND": f"{FAKES}.ForeverPrompting"}
    listed = cli_json(home, "list", "--wait", PYTHONPATH=str(SUPPORT.parent.parent), **fake)
    assert "keyring is locked" in listed["servers"][0]["error"]
    pid = launch.read_address(home)["pid"]

    cli(home, "service", "stop")

    until(lambda: not is_alive(pid))


async def test_without_a_keyring_an_encrypted_file_is_the_only_fallback(home):
    write_config(home, SERVERS)
    async with running_panel(home) as panel:
        assert "encrypted file" in (await panel.server("needy")).problem.text
        assert (await panel.panel()).vault.state == "missing"
        with pytest.raises(PanelError, match="No keyring was found"):
            await panel.set_secret("a/KEY", "MARKED-value")
        await panel.unlock_vault("MARKED passphrase")
        await panel.set_secret("a/KEY", "MARKED-value")
        assert await value_seen(panel) == "MARKED-value"
    assert read_config(home)["mcp"]["desktop"]["vault"] == "file"
    assert files_holding(home.path, "MARKED") == []

    async with running_panel(home) as panel:
        assert (await panel.panel()).vault.state == "locked"
        with pytest.raises(PanelError, match="passphrase is wrong"):
            await panel.unlock_vault("another")
        await panel.unlock_vault("MARKED passphrase")
        assert await value_seen(panel) == "MARKED-value"


@pytest.mark.parametrize(
    ("content", "cause"), [('{"format": 1, "sa', "damaged"), ('{"format": 2}', "newer")]
)
async def test_an_unreadable_encrypted_file_is_left_as_it_is(start, home, content, cause):
    (path := home.private_folder() / "vault.json").write_text(content)
    panel = await start({}, mcp={"desktop": {"vault": "file"}})

    with pytest.raises(PanelError, match=cause):
        await panel.unlock_vault("any")
    assert path.read_text() == content


async def test_a_long_value_fits_a_keyring_with_windows_limits(home, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"{FAKES}.LikeWindows")
    monkeypatch.setattr(LikeWindows, "items", {})
    value = "é😀x" * 1400
    write_config(home, SERVERS)
    async with running_panel(home) as panel:
        await panel.set_secret("a/KEY", value)
        await panel.set_secret("a/key", "differs only in case")

    async with running_panel(home) as panel:
        assert await value_seen(panel) == value


@pytest.mark.parametrize(
    ("backend", "cause"),
    [
        ("keyrings.alt.file.PlaintextKeyring", "does not protect"),
        (f"{FAKES}.Forgetful", "did not keep"),
    ],
)
async def test_a_keyring_that_keeps_nothing_safe_is_refused(start, monkeypatch, backend, cause):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    with pytest.raises(PanelError, match=cause):
        await (await start({})).set_secret("key", "the-value")


async def test_bad_keys_and_values_are_refused(start):
    panel = await start({}, mcp={"desktop": {"vault": "memory"}})
    for key in ("", " a", "a}b", "a\nb", "k" * 201):
        with pytest.raises(PanelError, match="not a usable key"):
            await panel.set_secret(key, "value")
    for value in ("", "\n", "a\0b", "v" * 64_001):
        with pytest.raises(PanelError, match=r"is empty|cannot be stored"):
            await panel.set_secret("key", value)
    with pytest.raises(PanelError, match="is not stored"):
        await panel.remove_secret("key")


@pytest.mark.parametrize("clue", ["runtime folder", "last time", "login shell"])
@pytest.mark.not_on_windows("Windows has no D-Bus")
async def test_the_bus_is_found_without_its_address(keyring, home, monkeypatch, clue):
    write_config(home, SERVERS)
    async with running_panel(home) as panel:
        await panel.set_secret("a/KEY", "the-value")
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    if clue != "last time":
        (home.data / "bus.json").unlink()
    if clue == "runtime folder":
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(keyring.folder))
    if clue == "login shell":
        with open(os.path.expanduser("~/.profile"), "w") as profile:
            profile.write(f"export DBUS_SESSION_BUS_ADDRESS={keyring.address}\n")

    async with running_panel(home) as panel:
        assert await value_seen(panel) == "the-value"


@pytest.mark.not_on_windows("Windows has no D-Bus")
def test_a_front_end_brings_its_bus_to_a_service_with_a_stale_one(keyring, home):
    write_config(home, SERVERS)
    stale = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={keyring.folder}/gone"}
    assert "No keyring" in cli_json(home, "list", "--wait", **stale)["servers"][0]["error"]

    assert "a/KEY is not stored" in cli_json(home, "list", "--wait")["servers"][0]["error"]


def test_only_local_buses_that_were_named_are_tried(home):
    environ = {"DBUS_SESSION_BUS_ADDRESS": "autolaunch:;unix:path=/a", "XDG_RUNTIME_DIR": "/b c"}
    assert Buses(home, lambda: environ).candidates() == ["unix:path=/a", "unix:path=/b%20c/bus"]


def test_the_service_starts_without_loading_the_keyring_or_the_sdk():
    code = (
        "import sys, hermes_desktop.service.process, hermes_desktop.cli.main; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"keyring", "mcp", "cryptography", "httpx2"} & set(loaded) == set()
