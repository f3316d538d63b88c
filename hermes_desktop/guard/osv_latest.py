"""Which release `npx NAME@latest` would run. It alone never reuses an older one from its cache."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping

from hermes_desktop.guard.packages import Package
from hermes_desktop.guard.shell import program_name
from hermes_desktop.model.settings import Launch
from hermes_desktop.platform.processes import creation_flags


def latest_release(
    package: Package, launch: Launch, environ: Mapping[str, str], seconds: float
) -> str:
    """Asks the user's own npm, which knows their registry. Empty if in any doubt. Blocks."""
    spec = f"{package.name}@latest"
    # Any other option, or a setting of the entry's own, may make npx choose differently.
    words = [each for each in launch.args if each not in ("-y", "--yes")]
    steered = any(name.lower().startswith("npm_config_") for name in launch.env)
    if program_name(launch.command) != "npx" or words[:1] != [spec] or steered:
        return ""
    npm = shutil.which("npm", path=os.path.dirname(launch.command) or environ.get("PATH", ""))
    if npm is None:
        return ""
    try:
        version = subprocess.run(
            [npm, "view", spec, "version"],
            env=environ,
            cwd=launch.cwd or None,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=seconds,
            check=True,
            creationflags=creation_flags(),
        ).stdout.strip()
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    return version if re.fullmatch(r"\d+\.\d+\.\d+[\w.+-]*", version) else ""
