"""Where a Hermes home keeps things.

Every relay imports this. Loading `pathlib` would add a fifth to its start-up time, so paths are
made on first use, and a relay that finds its service makes none.
"""

from __future__ import annotations

import os
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

LONG_PATH = "\\\\?\\"
"""Lifts Windows' limit of 260 characters from the path that it starts."""
_ROOMY_LENGTH = 150


class Home:
    def __init__(self, path: Path | str, config: Path | str | None = None) -> None:
        self._folder = _absolute(path)
        usual_config = os.path.join(self._folder, "config.yaml")
        self._config = _absolute(config) if config else usual_config
        self.data_folder = os.path.join(self._folder, "desktop")
        if os.path.normcase(self._config) != os.path.normcase(usual_config):
            # Another file has other servers, so it gets its own service, pins and backups.
            self.data_folder = os.path.join(self.data_folder, "configs", _folder_name(self._config))
        self.data_folder = _with_room_below(self.data_folder)

    @cached_property
    def path(self) -> Path:
        return _path(self._folder)

    @cached_property
    def config(self) -> Path:
        return _path(self._config)

    @cached_property
    def dotenv(self) -> Path:
        return self.path / ".env"

    @cached_property
    def data(self) -> Path:
        return _path(self.data_folder)

    @property
    def profile(self) -> str:
        return self.path.name if self.path.parent.name == "profiles" else "default"

    @property
    def root(self) -> Path:
        """The folder that holds all profiles."""
        return self.path.parent.parent if self.path.parent.name == "profiles" else self.path

    @property
    def arguments(self) -> list[str]:
        """The flags that make another process use this home."""
        usual = self.config == self.path / "config.yaml"
        return ["--home", str(self.path), *([] if usual else ["--config", str(self.config)])]

    def private_folder(self, *parts: str) -> Path:
        """A folder of ours that only this user can enter, made if need be."""
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.data.joinpath(*parts)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


def _absolute(path: Path | str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _with_room_below(folder: str) -> str:
    """Hermes' own files may fit in a home where our longer names do not."""
    drive, _ = os.path.splitdrive(folder)
    if not drive or len(folder) <= _ROOMY_LENGTH or folder.startswith(LONG_PATH):
        return folder
    return LONG_PATH + (folder if drive.endswith(":") else f"UNC{folder[1:]}")


def _path(text: str) -> Path:
    from pathlib import Path

    return Path(text)


def _folder_name(file: str) -> str:
    import zlib

    config = _path(os.path.normcase(file))
    return f"{config.stem}-{zlib.crc32(os.fsencode(config)):08x}"
