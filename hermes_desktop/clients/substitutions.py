"""`$(...)` and backticks in a pasted command line. They are never run."""

import re

from hermes_desktop.model.messages import PanelError, say

_SIGNS = re.compile(r"""\\.|\$\(|['"`()\n]|(?<!\S)#""", re.DOTALL)
_LOOKUP = re.compile(r"(?:which|command -v) +([\w.-]+)")


def without_substitutions(text: str) -> str:
    """Each becomes `${shell:NUMBER:PROGRAM}`, a blank. Its other words may hold a secret."""
    parts: list[str] = []
    copied = at = 0
    quote = ""
    while found := _SIGNS.search(text, at):
        sign, at = found[0], found.end()
        if sign == "#" and not quote:
            at = _after(text, "\n", at)
        elif sign == "'" and not quote:
            at = _after(text, "'", at)
        elif sign == '"':
            quote = "" if quote else sign
        elif sign in ("$(", "`"):
            end = _closing(text, at, sign)
            parts += text[copied : found.start()], _stand_in(text[at:end].strip(), len(parts) // 2)
            copied = at = end + 1
    return "".join(parts) + text[copied:]


def _after(text: str, sign: str, start: int) -> int:
    return text.find(sign, start) + 1 or len(text)


def _closing(text: str, start: int, opening: str) -> int:
    depth = 1
    for found in _SIGNS.finditer(text, start):
        steps = {"`": -1} if opening == "`" else {"$(": 1, "(": 1, ")": -1}
        if not (depth := depth + steps.get(found[0], 0)):
            return found.start()
    advice = "Servers start without a shell. Paste the server's command alone."
    raise PanelError(say("The command uses {sign}, which needs a shell", advice, sign=opening))


def _stand_in(command: str, earlier: int) -> str:
    if command == "pwd":
        return "${workspaceFolder}"
    if found := _LOOKUP.fullmatch(command):
        return found[1]  # A bare name is looked up in the same way.
    program = re.match(r"[\w.-]+(?!\S)", command)
    return f"${{shell:{earlier + 1}:{program[0] if program else ''}}}"
