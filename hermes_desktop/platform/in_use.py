"""Files that are in use. The relay imports this, so it loads little.

Windows refuses to replace or delete a file while any program has it open, as virus scanners and
our own readers do for a moment, and to open one that is being replaced.
"""

from __future__ import annotations

import contextlib
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    _T = TypeVar("_T")

_PAUSES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.4, 0.8) if sys.platform == "win32" else ()
_SHARING_VIOLATION = 32


def patiently(action: Callable[[], _T]) -> _T:
    """Repeat `action` for two seconds while its file may be in use."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def read_file(path: os.PathLike[str] | str, most: int = -1) -> bytes:
    with patiently(lambda: open(path, "rb")) as file:
        return file.read(most)


def replace_file(new: os.PathLike[str] | str, old: os.PathLike[str] | str) -> None:
    patiently(lambda: os.replace(new, old))


def remove_file(path: os.PathLike[str] | str) -> None:
    """If it is there."""
    with contextlib.suppress(FileNotFoundError):
        patiently(lambda: os.unlink(path))


def is_in_use(error: OSError) -> bool:
    """Whether that may be the cause. Replacing an open file is reported as a denial of access."""
    return getattr(error, "winerror", None) in (5, _SHARING_VIOLATION)
