"""Files in any encoding are read alike, and an edit leaves their other bytes alone."""

import codecs
import json
import subprocess
import sys

import pytest

from hermes_desktop.cli.tool_file import read_tools
from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.file import ConfigFile
from hermes_desktop.config.read.reader import parse
from hermes_desktop.config.read.variables import read_dotenv
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError, say

LABEL = say("An edit")
WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
CODE_PAGES = [
    ("gbk", "我的文件服务器"),
    ("shift_jis", "ソフト表示"),
    ("big5", "許功蓋"),
    ("cp1251", "Мои файлы"),
    ("cp1252", "café €"),
]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def config(word):
    return f"mcp_servers:\n  a:\n    command: x  # {word}\n  b:\n    command: y\n"


def adding(word):
    return lambda text: edits.add_server(text, "c", {"command": word})


def removing_a(text):
    return edits.remove_server(text, "a")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", *WIDE])
@pytest.mark.parametrize("word", ["x", "é", "中文", "😀"])
def test_unicode_is_read_and_written_in_each_of_its_forms(home, mark, encoding, word):
    home.config.write_bytes((mark + config(word)).encode(encoding))
    assert ConfigFile(home).apply(adding("文"), LABEL)[0] == config(word)
    added = '  c:\n    command: "文"\n'
    assert home.config.read_bytes() == (mark + config(word) + added).encode(encoding)


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_one_accented_letter_is_enough(home, encoding, ending):
    for letter in map(chr, range(0xA1, 0x100)):
        home.config.write_bytes(f"A={letter}{ending}".encode(encoding))
        assert read_dotenv(home.config) == {"A": letter}
        assert ConfigFile(home).read() == f"A={letter}{ending}"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_letter_at_the_end_of_a_long_file_counts(home, encoding):
    text = "# padding\n" * 190_000 + config("é")
    home.config.write_bytes(text.encode(encoding))
    assert ConfigFile(home).read() == text


@pytest.mark.parametrize("start", ["# coding: cp1252\n", "GIF89a: 1\n", "# \x1b$B ~{ +AGE-\n"])
def test_utf_8_is_never_taken_for_something_else(home, start):
    home.config.write_bytes((start + config("é")).encode())
    assert ConfigFile(home).read() == start + config("é")


def test_a_code_page_behind_a_utf_8_mark_still_gives_the_servers(home):
    home.config.write_bytes(codecs.BOM_UTF8 + config("é").encode("cp1252"))
    assert list(parse(ConfigFile(home).read()).servers) == ["a", "b"]


def test_a_stray_byte_does_not_disguise_a_tools_hidden_characters(tmp_path):
    (path := tmp_path / "t").write_bytes(b'{"name": "\xe9", "description": "\xe2\x80\xae"}')
    assert read_tools(path) == [{"name": "\ufffd", "description": "\u202e"}]


@pytest.mark.parametrize(("encoding", "word"), CODE_PAGES)
def test_what_the_code_page_cannot_hold_is_refused(home, encoding, word):
    home.config.write_bytes(before := config(word).encode(encoding))
    file = ConfigFile(home)
    for attempt in (file.preview, lambda edit: file.apply(edit, LABEL)):
        with pytest.raises(PanelError, match=r"not saved as UTF-8.*Save it as UTF-8"):
            attempt(adding("中文"))
    assert (home.config.read_bytes(), file.undo_label()) == (before, None)
    file.apply(adding("z"), LABEL)
    assert home.config.read_bytes() == before + b"  c:\n    command: z\n"


@pytest.mark.parametrize("since", [b"", b"other: 1\n"])
@pytest.mark.parametrize(("encoding", "word"), CODE_PAGES)
def test_undo_brings_back_the_bytes_of_the_only_foreign_text(home, encoding, word, since):
    home.config.write_bytes(before := config(word).encode(encoding))
    ConfigFile(home).apply(removing_a, LABEL)
    assert home.config.read_bytes().isascii()
    home.config.write_bytes(home.config.read_bytes() + since)
    ConfigFile(home).undo()
    assert home.config.read_bytes() == before + since


def test_a_western_letter_is_not_written_into_a_file_of_another_code_page(home):
    home.config.write_bytes(before := config("我的文件服务器").encode("gbk"))
    with pytest.raises(PanelError, match="Save it as UTF-8"):
        ConfigFile(home).apply(adding("café"), LABEL)
    assert home.config.read_bytes() == before


def test_undo_is_exact_when_the_rest_happens_to_be_valid_utf_8(home):
    home.config.write_bytes(before := ("# 目录\n" + config("我的文件")).encode("gbk"))
    ConfigFile(home).apply(removing_a, LABEL)
    assert home.config.read_text("utf-8").startswith("# Ŀ¼")
    ConfigFile(home).undo()
    assert home.config.read_bytes() == before


def test_undo_puts_no_guessed_letters_into_a_converted_file(home):
    home.config.write_bytes(("# 注释\n" + config("我的文件")).encode("gbk"))
    ConfigFile(home).apply(removing_a, LABEL)
    home.config.write_bytes(converted := home.config.read_text("gbk").encode())
    with pytest.raises(PanelError, match="encoding has changed"):
        ConfigFile(home).undo()
    assert home.config.read_bytes() == converted


def test_a_backup_that_names_no_encoding_is_undone(home):
    home.config.write_bytes(before := config("é").encode("cp1252"))
    ConfigFile(home).apply(adding("z"), LABEL)
    (backup,) = (home.data / "backups").glob("*.json")
    older = json.loads(
        backup.read_text("utf-8"),
        object_hook=lambda found: {k: v for k, v in found.items() if k != "encoding"},
    )
    backup.write_text(json.dumps(older))
    ConfigFile(home).undo()
    assert home.config.read_bytes() == before


def test_lines_that_powershell_appends_to_a_dotenv_file_are_read(tmp_path):
    appended = "".join(f"KEY_{number}=value\r\n" for number in range(20)).encode("utf-16-le")
    (tmp_path / ".env").write_bytes(b"FIRST=1\n" + appended)
    values = read_dotenv(tmp_path / ".env")
    assert (values["FIRST"], values["KEY_19"], len(values)) == ("1", "value", 21)


def test_reading_a_unicode_file_loads_no_language_model():
    code = """
from chardet import models
from hermes_desktop.model.encoding import decode
for text in ("a: b", "a: 中文"):
    decode(text.encode(), "cp1252")
print(models._load_models_data.cache_info().currsize)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) == 0
