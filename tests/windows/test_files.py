import os
import time

import pytest

from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.platform import in_use
from hermes_desktop.platform.batch_files import runnable
from hermes_desktop.platform.files import write_atomically
from tests.support.panel import cli, read_config, running_panel, write_config
from tests.support.servers import puppet
from tests.support.system import is_private


@pytest.mark.parametrize(
    "change", [lambda path: write_atomically(path, b"new"), in_use.remove_file]
)
def test_a_file_that_is_open_for_a_moment_is_changed_afterwards(tmp_path, monkeypatch, change):
    (path := tmp_path / "file").write_bytes(b"old")
    with path.open("rb") as reader:
        monkeypatch.setattr(time, "sleep", lambda seconds: reader.close())
        change(path)
        assert reader.closed
    assert [each.read_bytes() for each in tmp_path.iterdir()] in ([b"new"], [])


async def test_a_config_that_stays_open_is_named_and_unchanged(start, home):
    panel = await start({"p": puppet()})
    before = home.config.read_bytes()
    with home.config.open("rb"), pytest.raises(PanelError, match=r"config\.yaml is in use"):
        await panel.set_enabled("p", False)
    assert home.config.read_bytes() == before
    assert sorted(os.listdir(home.path)) == ["config.yaml", "desktop"]


def test_a_data_folder_that_was_open_to_others_is_closed_before_the_token_is_in_it(home):
    home.data.mkdir()
    assert not is_private(home.data)
    cli(home, "service", "start")
    assert is_private(home.data)
    assert is_private(home.data / "service.json")


def test_a_home_in_another_letter_case_is_the_same_home(home):
    write_config(home, {"p": puppet()})
    cli(home, "route", "p", "--yes")
    shouted = Home(str(home.path).upper())
    assert "has moved" not in cli(shouted, "doctor").stdout
    assert Home(home.path, "C:\\Other.yaml").data == Home(home.path, "c:\\other.yaml").data


def test_a_store_past_260_characters_can_be_written_again(tmp_path):
    home = Home(tmp_path / "x".ljust(250 - len(str(tmp_path)), "x"))
    store = home.private_folder() / "store.json"
    for content in (b"first", b"second"):
        write_atomically(store, content)
    assert store.read_bytes() == b"second"
    write_config(home, {"p": puppet()})
    cli(home, "service", "start")
    cli(home, "service", "stop")


@pytest.mark.parametrize(
    ("command", "advice"), [(["a.ps1"], "-File"), (["a.cmd", "x" * 9000], "at most 8191")]
)
def test_what_windows_cannot_start_is_explained(command, advice):
    with pytest.raises(ValueError, match=advice):
        runnable(command, {})


async def test_a_home_in_which_only_hermes_own_files_fit_works_and_keeps_its_line_ends(tmp_path):
    (folder := tmp_path / "深 folder".ljust(240 - len(str(tmp_path)), "x")).mkdir()
    write_config(home := Home(folder), {"p": puppet()})
    assert str(home.data).startswith("\\\\?\\")
    async with running_panel(home) as panel:
        await panel.route(["p"])
        assert await panel.text("p", "echo") == "echo"
        assert await panel.warnings() == []
    assert str(folder) in read_config(home)["mcp_servers"]["p"]["args"]
    assert b"\n" not in home.config.read_bytes().replace(b"\r\n", b"")
    assert max(len(str(each)) for each in home.data.rglob("*")) > 260
    try:
        assert cli(home, "call", "p", "echo").stdout.strip() == "echo"
    finally:
        cli(home, "service", "stop")
