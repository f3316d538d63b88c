import codecs
import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from hermes_desktop.config.edit import backups, edits
from hermes_desktop.config.edit.file import ConfigFile
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError, say
from tests.support.system import WINDOWS, is_private, permissions

TEXT = "# café\nmcp_servers:\n  a:\n    command: x\n    enabled: true\n  b:\n    command: y\n"
OFF = TEXT.replace("true", "false")
LABEL = say("Switch {name} off", name="a")


def switch_off(text):
    return edits.set_enabled(text, "a", False)


def adding(name):
    return lambda text: edits.add_server(text, name, {"command": "z"})


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    home.config.write_bytes(TEXT.encode())
    return home


@pytest.fixture
def file(home):
    return ConfigFile(home)


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [
        (b"", "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (b"", "cp1252", "\r\n"),
        (b"", "utf-16-le", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
    ],
)
def test_encoding_mark_and_newlines_are_kept(home, file, mark, encoding, newline):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    home.config.write_bytes(saved(TEXT))
    file.apply(adding("c"), LABEL)
    assert home.config.read_bytes() == saved(TEXT + "  c:\n    command: z\n")
    assert (file.encoding_note() is None) == (encoding == "utf-8")
    file.undo()
    assert home.config.read_bytes() == saved(TEXT)


def test_a_missing_home_and_file_are_created_for_this_user_alone(tmp_path):
    home = Home(tmp_path / "new")
    file = ConfigFile(home)
    assert (file.read(), file.undo_label(), file.preview(adding("a"))[0]) == (None, None, "")
    assert not home.path.exists()
    file.apply(adding("a"), LABEL)
    assert list(parse(file.read()).servers) == ["a"]
    # On Windows, what is under `desktop/` takes its rights from there, which Wine cannot show.
    ours = (home.config, home.data) if WINDOWS else (home.path, *home.path.rglob("*"))
    assert [path for path in ours if not is_private(path)] == []


@pytest.mark.not_under_wine("Wine makes no symbolic links")
def test_a_link_and_its_targets_mode_survive(home, file):
    target = home.config.rename(home.path / "dotfiles.yaml")
    target.chmod(0o640)
    home.config.symlink_to(target)
    allowed = permissions(target)
    stamp = file.stamp()
    assert file.stamp() == stamp
    assert file.apply(switch_off, LABEL) == (TEXT, OFF)
    assert file.stamp() != stamp
    assert home.config.is_symlink()
    assert (target.read_text("utf-8"), permissions(target)) == (OFF, allowed)


def test_a_read_only_file_is_left_alone(home, file):
    home.config.chmod(0o444)
    with pytest.raises(PanelError, match="read-only"):
        file.apply(switch_off, LABEL)
    assert (file.read(), file.undo_label()) == (TEXT, None)


@pytest.mark.parametrize("writes_that_fit", [0, 1])
def test_a_full_disk_loses_nothing(home, file, monkeypatch, writes_that_fit):
    room = [None] * writes_that_fit

    def fsync(_):
        if not room:
            raise OSError(errno.ENOSPC, "full")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(PanelError, match="no room"):
        file.apply(switch_off, LABEL)
    assert (file.read(), file.undo_label()) == (TEXT, None)
    assert not list(home.path.rglob(".*"))


def test_an_unparsed_file_is_never_overwritten_nor_produced(home, file):
    with pytest.raises(PanelError):
        file.apply(lambda _: "a: [", LABEL)
    assert file.read() == TEXT
    home.config.write_text("a: [")
    with pytest.raises(PanelError, match="line 1"):
        file.apply(lambda _: TEXT, LABEL)
    assert file.read() == "a: ["


def test_an_edit_is_redone_on_top_of_a_concurrent_change(home, file):
    def interrupted(text):
        if text == TEXT:
            home.config.write_bytes(f"{TEXT}theirs: 1\n".encode())
        return switch_off(text)

    file.apply(interrupted, LABEL)
    assert file.read() == f"{OFF}theirs: 1\n"
    assert file.undo()[1] == f"{TEXT}theirs: 1\n"
    assert file.undo_label() is None


def test_edits_from_many_threads_all_land(home, file):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: ConfigFile(home).apply(adding(name), LABEL), "cdefgh"))
    assert sorted(parse(file.read()).servers) == list("abcdefgh")


def test_undo_walks_back_as_far_as_backups_are_kept(file, monkeypatch):
    monkeypatch.setattr(backups, "KEPT", 2)
    texts = [file.apply(adding(name), say("Add {name}", name=name))[1] for name in "cde"]
    assert file.undo(preview=True) == (texts[2], texts[1])
    assert file.undo_label().headline == "Add e"
    assert [file.undo()[1], file.undo()[1]] == [texts[1], texts[0]]
    with pytest.raises(PanelError, match="nothing to undo"):
        file.undo()


def test_undo_keeps_an_outside_edit_and_brings_comments_back(home, file):
    home.config.write_bytes(TEXT.replace("command: y", "command: y  # why").encode())
    before, after = file.apply(lambda text: edits.remove_server(text, "b"), LABEL)
    home.config.write_bytes(f"model: m\n{after}".encode())
    assert file.undo()[1] == f"model: m\n{before}"


def test_undo_works_after_the_file_was_saved_anew(home, file):
    after = file.apply(switch_off, LABEL)[1]
    home.config.write_text(yaml.safe_dump({**yaml.safe_load(after), "model": "m"}, indent=4))
    assert yaml.safe_load(file.undo()[1]) == {**yaml.safe_load(TEXT), "model": "m"}


def test_undo_refuses_to_drop_what_was_edited_since(home, file):
    theirs = file.apply(adding("c"), LABEL)[1] + "    args: [mine]\n"
    home.config.write_bytes(theirs.encode())
    with pytest.raises(PanelError, match="edited since"):
        file.undo()
    assert file.read() == theirs


def test_rewritten_backups_cannot_bring_a_secret_back(home, file):
    def hide(text):
        if "  c:" not in text:
            raise PanelError(say("Cannot"))
        return text.replace("hunter2", "hidden")

    file.apply(lambda text: edits.set_setting(text, "a", ["env", "K"], "hunter2"), LABEL)
    file.apply(adding("c"), LABEL)
    file.apply(switch_off, LABEL)
    (home.data / "backups" / "00000000.json").write_text("{hunter2")
    file.apply(lambda text: adding("d")(hide(text)), LABEL, rewrite_backups=hide)
    assert not [p for p in home.path.rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]
    file.undo()
    text = file.undo()[1]
    assert parse(text).servers["a"].enabled
    assert ("hunter2" in text, file.undo_label()) == (False, None)


def test_a_folder_in_place_of_the_file_is_named(tmp_path):
    with pytest.raises(PanelError, match="not a file"):
        ConfigFile(Home(tmp_path, tmp_path)).read()
