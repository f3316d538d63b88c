"""The config file on disk: reading it, and changing it so that nothing is ever lost."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hermes_desktop.config.edit.backups import Backup, Backups
from hermes_desktop.config.edit.file_bytes import (
    CODE_PAGE,
    Edit,
    Rewrite,
    edited,
    read_config,
    undone,
)
from hermes_desktop.config.yaml.document import MAX_SIZE, check_size
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.platform.files import write_atomically
from hermes_desktop.platform.in_use import is_in_use, read_file, remove_file
from hermes_desktop.platform.real_path import real_path
from hermes_desktop.platform.spare_folder import scratch_folder

__all__ = ["ConfigFile", "Edit"]

_ATTEMPTS = 8
_LOCK_SECONDS = 30


class ConfigFile:
    """Blocking, and safe to call from several threads and processes."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.config
        self._backups = Backups(home)

    def read(self) -> str | None:
        data = self._bytes()
        return None if data is None else read_config(data)[0]

    def encoding_note(self) -> Message | None:
        """A warning if the file is in an encoding that we read but Hermes does not."""
        name = read_config(self._bytes() or b"")[1].name
        if name == "utf-8":
            return None
        if name == CODE_PAGE:
            return say(
                "The config file is saved in a code page, which Hermes cannot read",
                "Save it as UTF-8. Until then it is read as Windows-1252 (cp1252) here.",
            )
        return say(
            "The config file is saved as {encoding}, which Hermes cannot read",
            "Save it as UTF-8.",
            encoding=name,
        )

    def stamp(self) -> object:
        try:
            status = self._path.stat()
        except OSError as error:
            return error.errno
        return (
            status.st_dev,
            status.st_ino,
            status.st_size,
            status.st_mtime_ns,
            status.st_ctime_ns,
        )

    def preview(self, edit: Edit) -> tuple[str, str]:
        return edited(self._bytes() or b"", edit).texts

    def apply(
        self, edit: Edit, label: Message, *, rewrite_backups: Edit | None = None
    ) -> tuple[str, str]:
        """Returns the text before and after. `edit` runs again if the file changes meanwhile."""
        with self._locked():
            path = self._backups.next_path()

            def back_up(change: Rewrite) -> None:
                backup: Backup | None = Backup(path, label, *change.texts, change.encoding)
                if backup and rewrite_backups:
                    backup = backup.rewritten(rewrite_backups)
                if backup:
                    with suppress(OSError):  # Without room for undo, the way out must stay open.
                        backup.save()

            def discard_backup() -> None:
                with suppress(OSError):
                    remove_file(path)

            texts = self._change(lambda data: edited(data, edit), back_up, discard_backup)
            if rewrite_backups:
                self._backups.rewrite(rewrite_backups, spared=path)
            with suppress(OSError):
                self._backups.trim()
            return texts

    def undo(self, preview: bool = False) -> tuple[str, str]:
        if preview:
            return undone(self._bytes() or b"", self._latest()).texts
        with self._locked():
            backup = self._latest()
            texts = self._change(lambda data: undone(data, backup))
            backup.discard()
            return texts

    def undo_label(self) -> Message | None:
        try:
            backup = self._backups.latest()
        except (PanelError, OSError):
            return None  # `undo` itself says what is wrong.
        return backup.label if backup else None

    def _latest(self) -> Backup:
        backup = self._backups.latest()
        if backup is None:
            raise PanelError(
                say("There is nothing to undo", "Only changes made here are kept.", code=Code.UNDO)
            )
        return backup

    def _change(
        self,
        rewrite: Callable[[bytes], Rewrite],
        prepare: Callable[[Rewrite], None] = lambda change: None,
        abandon: Callable[[], None] = lambda: None,
    ) -> tuple[str, str]:
        for _ in range(_ATTEMPTS):
            data = self._bytes()
            change = rewrite(data or b"")
            if change.after == change.before:
                return change.texts
            written = False
            try:
                prepare(change)
                written = self._write(change.data, replacing=data)
            finally:
                if not written:
                    abandon()
            if written:
                return change.texts
        raise PanelError(
            say(
                "Another program keeps changing {path}",
                "Nothing was saved. Try again when it has finished.",
                path=self._path,
            )
        )

    def _write(self, data: bytes, replacing: bytes | None) -> bool:
        target = Path(real_path(self._path))
        if replacing is None:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif target.exists() and not _writable(target):
            # Renaming over a read-only file would succeed, against its owner's wish.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        check_size(len(data))
        return write_atomically(target, data, still_wanted=lambda: self._bytes() == replacing)

    def _bytes(self) -> bytes | None:
        try:
            if not stat.S_ISREG(self._path.stat().st_mode):
                raise PanelError(
                    say("{path} is not a file", "Move it away, or name another.", path=self._path)
                )
            data = read_file(self._path, MAX_SIZE + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise PanelError(
                say(
                    "{path} cannot be read",
                    "Check its owner and permissions.",
                    detail=error.strerror or "",
                    path=self._path,
                )
            ) from error
        check_size(len(data))
        return data

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock  # Slow to import, and most runs never edit.

        try:
            self._home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(OSError):
                self._home.private_folder("backups")
            with FileLock(
                scratch_folder(self._home) / "config.lock", timeout=_LOCK_SECONDS, mode=0o600
            ):
                yield
        except OSError as error:
            raise PanelError(_not_saved(error, self._path)) from error


def _writable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK)


def _not_saved(error: OSError, path: Path) -> Message:
    if isinstance(error, TimeoutError):
        return say("Another edit of {path} has not finished", "Try again in a moment.", path=path)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return say(
            "There is no room on the disk to save {path}",
            "The file is unchanged. Free some space and try again.",
            path=path,
        )
    if is_in_use(error):
        return say(
            "{path} is in use or protected",
            "The file is unchanged. Close any program that has it open, and try again.",
            path=path,
        )
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return say(
            "{path} or its folder is read-only",
            "The file is unchanged. Make it writable and try again.",
            path=path,
        )
    return say(
        "{path} could not be saved",
        "Check the disk and the folder, then try again.",
        detail=error.strerror or "",
        path=path,
    )
