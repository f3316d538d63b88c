"""Keeping a file or a folder to this user. The relay imports this, so it loads little."""

from __future__ import annotations

import contextlib
import os
import sys

from hermes_desktop.model.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def close_data_folder(home: Home) -> None:
    """Before anything is written to `desktop/`. Elsewhere, its mode is enough."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            close_to_others(str(home.private_folder()))


def close_to_others(new: str) -> None:
    """Complete what a private mode began, since Windows ignores modes."""
    if sys.platform == "win32":
        from hermes_desktop.platform.windows.access import restrict

        # A drive without access lists is used all the same, as one without modes is elsewhere.
        with contextlib.suppress(OSError):
            restrict(new)


def make_private(file: Path) -> None:
    os.chmod(file, 0o600)
    close_to_others(str(file))
