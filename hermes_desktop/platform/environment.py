"""The names of variables, whose case Windows ignores. The relay imports this."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

WINDOWS_VARIABLES = frozenset(
    {"ALLUSERSPROFILE", "APPDATA", "COMMONPROGRAMFILES", "COMMONPROGRAMFILES(X86)"}
    | {"COMMONPROGRAMW6432", "COMPUTERNAME", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA"}
    | {"NUMBER_OF_PROCESSORS", "OS", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA"}
    | {"PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "PUBLIC", "SYSTEMDRIVE", "SYSTEMROOT"}
    | {"TEMP", "TMP", "USERDOMAIN", "USERNAME", "USERPROFILE", "WINDIR"}
)
"""What Windows' programs need, and Hermes passes on to its servers."""


class AnyCase(dict[str, str]):
    """Finds a name in any case, and holds it once: as the last source spelled it."""

    def __init__(self, *sources: Mapping[str, str]) -> None:
        last = {name.upper(): (name, value) for each in sources for name, value in each.items()}
        super().__init__(last.values())

    def _spelled(self, name: object) -> str:
        wanted = str(name).upper()
        return next((each for each in self if each.upper() == wanted), str(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(self._spelled(name))

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(self._spelled(name))

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(self._spelled(name), value)

    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(self._spelled(name), default)


def merged(*sources: Mapping[str, str]) -> dict[str, str]:
    """Variables as this system sees them. A later source beats an earlier one."""
    if sys.platform == "win32":
        return AnyCase(*sources)
    return {name: value for each in sources for name, value in each.items()}
