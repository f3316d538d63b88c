"""How to start this program again, from any working directory."""

import os
import sys


def own_command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable]
    name = "hermes-desktop.exe" if sys.platform == "win32" else "hermes-desktop"
    for script in (
        os.path.abspath(sys.argv[0]),
        os.path.join(os.path.dirname(sys.executable), name),
    ):
        if os.path.basename(script) == name and os.access(script, os.X_OK):
            return [script]
    return [sys.executable, "-m", "hermes_desktop"]


def own_environment(base: dict[str, str]) -> dict[str, str]:
    """`base`, plus what `own_command` needs."""
    if getattr(sys, "frozen", False):
        # The child must outlive this process, so it may not borrow our unpacked files.
        return {**base, "PYINSTALLER_RESET_ENVIRONMENT": "1"}
    if len(own_command()) == 1:
        return base
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    return {**base, "PYTHONPATH": os.path.dirname(package)}
