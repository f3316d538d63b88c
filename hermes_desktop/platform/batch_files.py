"""Starting a `.cmd` or `.bat` file, such as `npx.cmd`, so that its arguments arrive as typed.

Windows runs these through cmd.exe, which would obey `&` and fill in `%PATH%`. So each argument is
quoted, and the line is handed over in a variable: cmd.exe does not expand what it has expanded.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence

from hermes_desktop.platform.environment import merged

_LINE_VARIABLE = "HERMES_DESKTOP_COMMAND"
_LONGEST_LINE = 8191
_PLAIN = re.compile(r"[\w@#$*+./:?\\-]+", re.ASCII)


def runnable(
    command: Sequence[str], environ: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The command and the variables to start. Raises ValueError for what cmd.exe cannot pass."""
    if sys.platform == "win32" and command[0].lower().endswith(".ps1"):
        raise ValueError("Use `powershell` as the command, with -File and the script as arguments.")
    # Windows ignores dots and spaces at the end of a file's name.
    if sys.platform != "win32" or not command[0].rstrip(". ").lower().endswith((".cmd", ".bat")):
        return list(command), dict(environ)
    shell = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    # No start-up commands from the registry, and no meaning for `!`.
    line = [shell, "/d", "/e:on", "/v:off", "/c", f"%{_LINE_VARIABLE}%"]
    return line, merged(environ, {_LINE_VARIABLE: batch_line(command)})


def batch_line(command: Sequence[str]) -> str:
    if any(re.search(r"[\r\n]", word) for word in command):
        raise ValueError("A .cmd or .bat file cannot be given an argument with a line break.")
    line = " ".join([f'"{command[0]}"', *map(_quoted, command[1:])])
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"A .cmd or .bat file takes at most {_LONGEST_LINE} characters in all.")
    return line


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    # A doubled quote keeps cmd.exe inside the quotes, and programs read it as one.
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    return '"' + word.replace('"', '""') + '"'
