"""Where other apps keep a user's settings on each system."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

THIS_PLATFORM: str = sys.platform
APPS_HOME = "HERMES_DESKTOP_APPS_HOME"
"""A folder that stands for the user's account, so that the demo meets none of their apps."""


@dataclass(frozen=True)
class AppFolders:
    home: Path
    support: Path
    """For apps that follow the system's custom."""
    dotted: Path
    """For apps that use `~/.config` on macOS too."""
    store: Path | None = None
    """Where apps from the Microsoft Store have their packages."""

    def of_store_app(self, name: str) -> list[Path]:
        """Each such app sees a private folder in place of `support`."""
        packages = sorted(self.store.glob(f"{name}_*")) if self.store else []
        return [each / "LocalCache" / "Roaming" / name for each in packages]

    def spellings(self, name: str) -> list[str]:
        """The names that an app's folder may have, where case makes a difference."""
        return [name] if self.store else [name, name.lower()]

    def dotted_folder(self, name: str) -> Path:
        """Such folders are in lower case, except on Windows."""
        return self.dotted / (name if self.store else name.lower())


def as_apps_see_it(environ: Mapping[str, str]) -> Mapping[str, str]:
    other = environ.get(APPS_HOME)
    return {"HOME": other, "USERPROFILE": other} if other else environ


def app_folders(environ: Mapping[str, str], platform: str = THIS_PLATFORM) -> AppFolders:
    def folder(variable: str, usual: Path) -> Path:
        return Path(environ.get(variable) or usual)

    environ = as_apps_see_it(environ)
    home = Path(environ.get("USERPROFILE" if platform == "win32" else "HOME") or Path.home())
    if platform == "win32":
        roaming = folder("APPDATA", home / "AppData" / "Roaming")
        local = folder("LOCALAPPDATA", home / "AppData" / "Local")
        return AppFolders(home, roaming, roaming, local / "Packages")
    if platform == "darwin":
        return AppFolders(home, home / "Library" / "Application Support", home / ".config")
    config = folder("XDG_CONFIG_HOME", home / ".config")
    return AppFolders(home, config, config)


def own_settings_folder() -> str | None:
    """Where Qt would ignore the variable that moves it. None leaves the choice to Qt."""
    return os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
