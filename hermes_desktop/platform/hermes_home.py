"""Finding the Hermes home. Every relay imports this, so it loads next to nothing."""

import os
import sys

from hermes_desktop.model.home import Home


def find_home(
    explicit: str | None = None, profile: str | None = None, config: str | None = None
) -> Home:
    """Pick the home as Hermes does. Raises FileNotFoundError for a profile that is not there."""
    given = explicit or os.environ.get("HERMES_HOME", "").strip()
    home = Home(given or default_root(), config)
    if profile is None and (explicit or home.root != home.path):
        return home
    profile = profile or _active_profile(home)
    if profile == "default":
        return Home(home.root, config)
    folder = home.root / "profiles" / profile
    if not folder.is_dir():
        raise FileNotFoundError(
            f"The profile {profile!r} has no folder at {folder}. "
            "Pick another with --profile, or use --profile default."
        )
    return Home(folder, config)


def default_root() -> str:
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or r"~\AppData\Local", "hermes")
    return "~/.hermes"


def _active_profile(home: Home) -> str:
    try:
        return (home.root / "active_profile").read_text("utf-8-sig").strip() or "default"
    except (OSError, UnicodeError):
        return "default"
