"""Writing files so that a crash or a full disk leaves the old content whole."""

import contextlib
import json
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from hermes_desktop.model.messages import Json, Message, PanelError, say


def file_failure(error: OSError) -> Message:
    advice = "Check the disk's space and the file's permissions."
    return say("A file could not be used", advice, detail=str(error))


def write_atomically(
    path: Path, data: bytes, *, still_wanted: Callable[[], bool] = lambda: True
) -> bool:
    """Replace `path`, through symlinks and keeping its mode. A new file is for this user alone.

    `still_wanted` is asked at the last moment; if it says no, nothing changes.
    """
    target = Path(os.path.realpath(path))
    handle, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            _copy_permissions(target.stat(), temporary)
        if not still_wanted():
            return False
        os.replace(temporary, target)
        return True
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _copy_permissions(original: os.stat_result, path: str) -> None:
    os.chmod(path, stat.S_IMODE(original.st_mode))
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            os.chown(path, original.st_uid, original.st_gid)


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
            self.path.replace(self.path.with_suffix(".damaged"))
            return {}

    def read(self) -> Json | None:
        """The stored object, or None if there is no file. Raises Damaged."""
        try:
            stored = json.loads(self.path.read_bytes())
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

    def save(self, data: Json) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.path, json.dumps({"format": self._version, "data": data}).encode())
