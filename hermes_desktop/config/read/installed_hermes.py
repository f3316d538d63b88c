"""Which Hermes is installed, read from its files: running it takes seconds and may go online."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from hermes_desktop.model.hermes_version import HermesVersion
from hermes_desktop.model.home import Home

_NUMBER = r"v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})"
_SOURCES = (
    ("install-stamp.json", rf'"baseVersion"\s*:\s*"{_NUMBER}'),
    ("hermes_cli/__init__.py", rf"""(?m)^__version__\s*=\s*["']{_NUMBER}"""),
)


def installed_hermes(home: Home, environ: Mapping[str, str]) -> HermesVersion:
    """Unknown unless every installation in sight has the same version, since any may be run."""
    found = {_version_in(folder) for folder in _code_folders(home, environ)}
    in_sight = bool(found) or os.path.exists(home.path / "state.db")
    return HermesVersion(found.pop() if len(found) == 1 else (), in_sight)


def _code_folders(home: Home, environ: Mapping[str, str]) -> Iterator[Path]:
    if _holds_code(checkout := home.root / "hermes-agent"):
        yield checkout
    usual = os.path.join(environ.get("HOME") or os.path.expanduser("~"), ".local", "bin")
    if command := shutil.which("hermes", path=os.pathsep.join((environ.get("PATH", ""), usual))):
        prefix = Path(os.path.realpath(command)).parent.parent
        packages = (*prefix.glob("lib/python*/site-packages"), prefix / "Lib" / "site-packages")
        yield from filter(_holds_code, (*packages, prefix, prefix.parent))


def _holds_code(folder: Path) -> bool:
    return os.path.isdir(folder / "hermes_cli")


def _version_in(folder: Path) -> tuple[int, ...]:
    for file, pattern in _SOURCES:
        with contextlib.suppress(OSError):
            found = re.search(pattern, (folder / file).read_text("utf-8", "replace"))
            # Late releases leave 0.0.0 where the version used to be.
            if found and any(number := tuple(map(int, found.groups()))):
                return number
    return ()
