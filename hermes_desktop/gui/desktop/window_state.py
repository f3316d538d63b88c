"""What the window remembers for each home. It is kept with the user, since it is about a screen."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QLockFile, QSettings, QStandardPaths

from hermes_desktop.model.home import Home
from hermes_desktop.model.remote import Place
from hermes_desktop.platform.app_folders import own_settings_folder
from hermes_desktop.platform.real_path import real_path

_INI = QSettings.Format.IniFormat
_ADOPTED = "adopted"


def _folder() -> Path:
    config = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
    folder = Path(own_settings_folder() or config, "hermes-desktop", "windows")
    with contextlib.suppress(OSError):  # The window then works, and remembers nothing.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def state_file(home: Place) -> Path:
    name = real_path(home.data) if isinstance(home, Home) else home.identity
    return _folder() / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.ini"


def window_lock(home: Place) -> QLockFile:
    lock = QLockFile(str(state_file(home).with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only once its process is gone.
    return lock


def hosts_file() -> Path:
    return _folder() / "hosts.ini"


def open_state(home: Place) -> QSettings:
    state = QSettings(str(state_file(home)), _INI)
    state.setValue("format", 1)
    return state


def forget(home: Place) -> None:
    with contextlib.suppress(OSError):
        state_file(home).unlink()


def copy_looks(state: QSettings, home: Place) -> None:
    """Another profile's window looks like the one that it replaces, until told otherwise."""
    other = open_state(home)
    for key in ("theme", "language", "notifications", "geometry"):
        if state.contains(key) and not other.contains(key):
            other.setValue(key, state.value(key))
    other.sync()


def has_adopted(home: Place) -> bool:
    return not isinstance(home, Home) or open_state(home).contains(_ADOPTED)


def adopt(home: Place, old_text: str) -> None:
    """Take over what an earlier release kept in the home."""
    state = open_state(home)
    if old_text:
        with tempfile.TemporaryDirectory() as folder:  # QSettings parses nothing but files.
            Path(folder, "old.ini").write_text(old_text, "utf-8")
            old = QSettings(os.path.join(folder, "old.ini"), _INI)
            for key in old.allKeys():
                state.setValue(key, old.value(key))
    state.setValue(_ADOPTED, True)
    state.sync()
