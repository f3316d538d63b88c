"""All that differs between the systems is in `platform/`."""

import ast
import re
from pathlib import Path

import pytest

import hermes_desktop
from hermes_desktop.platform.commands import PosixRules, WindowsRules, split_command_line

PACKAGE = Path(hermes_desktop.__file__).parent
ASKS = re.compile(
    r"sys\.platform|os\.(name|uname)|platform\.(system|mac_ver|win32_ver)"
    r"|psutil\.(POSIX|WINDOWS|LINUX|MACOS)|(has|get)attr\((os|signal|socket|subprocess), .*"
    r"|from sys import .*\bplatform\b.*"
    r"|(import|from) (fcntl|termios|pwd|grp|msvcrt|winreg|win32\w+)\b.*"
)


def platform_tests(source):
    kinds = ast.Attribute | ast.Call | ast.Import | ast.ImportFrom
    code = (ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, kinds))
    return [each for each in code if ASKS.fullmatch(each)]


def test_no_other_room_asks_which_system_this_is():
    found = {
        str(file.relative_to(PACKAGE)): asked
        for file in PACKAGE.rglob("*.py")
        if file.relative_to(PACKAGE).parts[0] != "platform"
        and (asked := platform_tests(file.read_text("utf-8")))
    }
    assert found == {}


@pytest.mark.parametrize(
    "source",
    [
        "def f(windows=sys.platform == 'win32'): ...",
        "if os.name == 'nt': ...",
        "hasattr(os, 'chown')",
        "kill(1, getattr(signal, 'SIGKILL', 15))",
        "from sys import argv, platform",
        "import fcntl",
    ],
)
def test_each_way_of_asking_is_noticed(source):
    assert platform_tests(source)


def test_a_backslash_escapes_except_on_windows():
    assert split_command_line(r"run a\ b '#c d'", PosixRules()) == ["run", "a b", "#c d"]
    line = r"""C:\bin\run.exe "C:\My Files" 'D:\x'"""
    assert split_command_line(line, WindowsRules()) == [r"C:\bin\run.exe", r"C:\My Files", r"D:\x"]
