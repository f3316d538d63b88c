"""Writing files so that a crash or a full disk leaves the old content whole."""

import contextlib
import json
import os
import stat
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.platform.in_use import (
    is_in_use,
    patiently,
    read_file,
    remove_file,
    replace_file,
)
from hermes_desktop.platform.privacy import close_to_others
from hermes_desktop.platform.real_path import real_path


def file_failure(error: OSError) -> Message:
    if is_in_use(error):
        advice = "Close any program that has it open, check its permissions, and try again."
        return say("A file is in use or protected", advice, detail=str(error))
    advice = "Check the disk's space and the file's permissions."
    return say("A file could not be used", advice, detail=str(error))


def write_atomically(
    path: Path, data: bytes, *, still_wanted: Callable[[], bool] = lambda: True
) -> bool:
    """Replace `path`, through symlinks and keeping its mode. A new file is for this user alone.

    `still_wanted` is asked at the last moment; if it says no, nothing changes.
    """
    target = Path(real_path(path))
    handle, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")

    def swap() -> bool:
        if wanted := still_wanted():
            os.replace(temporary, target)
        return wanted

    try:
        with os.fdopen(handle, "wb") as file:
            close_to_others(temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            _copy_permissions(target, temporary)
        return patiently(swap)
    finally:
        remove_file(temporary)


def _copy_permissions(original: Path, path: str) -> None:
    status = original.stat()
    if sys.platform == "win32":
        from hermes_desktop.platform.windows.access import copy_access

        with contextlib.suppress(OSError):  # Not every drive has access lists.
            copy_access(str(original), path)
    else:
        os.chmod(path, stat.S_IMODE(status.st_mode))
        with contextlib.suppress(PermissionError):
            os.chown(path, status.st_uid, status.st_gid)


class Damaged(ValueError):
    """A store's file is there, but is not what was written."""


class JsonStore:
    """One JSON object on disk, with a format version."""

    def __init__(self, path: Path, version: int) -> None:
        self.path = path
        self._version = version

    def load(self) -> Json:
        """The stored object, or an empty one. A damaged file is set aside, not overwritten."""
        try:
            return self.read() or {}
        except Damaged:
            replace_file(self.path, self.path.with_suffix(".damaged"))
            return {}

    def read(self) -> Json | None:
        """The stored object, or None if there is no file. Raises Damaged."""
        try:
            stored = json.loads(read_file(self.path))
            version, data = int(stored["format"]), dict(stored["data"])
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise Damaged(self.path) from error
        if version > self._version:
            raise PanelError(
                say(
                    "{path} was written by a newer Hermes Desktop",
                    "Upgrade Hermes Desktop, or move that file away.",
                    path=self.path,
                )
            )
        return data

    def delete(self) -> None:
        remove_file(self.path)

    def save(self, data: Json) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.path, json.dumps({"format": self._version, "data": data}).encode())
