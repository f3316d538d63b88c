"""Where locks, the socket and the address go while `desktop/` is full or read-only.

Every starter must find the same place, so no variable has a say. The relay imports this.
"""

from __future__ import annotations

import os
import stat
import sys
import zlib

from hermes_desktop.model.home import LONG_PATH, Home
from hermes_desktop.platform.privacy import close_data_folder, close_to_others
from hermes_desktop.platform.real_path import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def existing_spare(home: Home) -> str | None:
    """None unless it is there, and is this user's alone."""
    folder = _spare(home)
    try:
        status = os.lstat(folder)
    except OSError:
        return None
    if sys.platform == "win32":
        return folder
    private = status.st_uid == os.getuid() and not status.st_mode & 0o077
    return folder if private and stat.S_ISDIR(status.st_mode) else None


def spare_folder(home: Home) -> Path:
    from pathlib import Path

    Path(_spare(home)).mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder := existing_spare(home)) is None:
        raise PermissionError(f"{_spare(home)} is not this user's alone")
    close_to_others(folder)
    return Path(folder)


def scratch_folder(home: Home, *parts: str) -> Path:
    """For what need not last: under `desktop/` if that can be written to, else in the spare."""
    close_data_folder(home)
    try:
        if can_save(folder := home.private_folder(*parts)):
            return folder
    except OSError:
        pass
    folder = spare_folder(home).joinpath(*parts)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def work_folder(home: Home) -> Path:
    """The empty folder that shared servers run in."""
    folder = scratch_folder(home, "work")
    if sys.platform == "win32" and str(folder).startswith(LONG_PATH):  # No process can start there.
        (folder := spare_folder(home) / "work").mkdir(exist_ok=True)
    return folder


def can_save(folder: Path) -> bool:
    if not os.access(folder, os.W_OK):
        return False
    if sys.platform == "win32":
        import shutil

        return shutil.disk_usage(folder).free > 0
    disk = os.statvfs(folder)
    return not disk.f_blocks or (disk.f_bavail if os.getuid() else disk.f_bfree) > 0


def _spare(home: Home) -> str:
    name = f"{zlib.crc32(os.fsencode(real_path(home.data_folder))):08x}"
    if sys.platform == "win32":
        return os.path.expanduser(rf"~\AppData\Local\Temp\hermes-desktop-{name}")
    # Memory first, since /tmp is often on the same full disk.
    base = "/dev/shm" if os.access("/dev/shm", os.W_OK) else "/tmp"
    return f"{base}/hermes-desktop-{os.getuid()}-{name}"
