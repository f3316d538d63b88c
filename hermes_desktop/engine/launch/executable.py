"""Which file a command means, and what its process may see."""

import os
from collections.abc import Mapping
from pathlib import Path

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import say
from hermes_desktop.platform.commands import THIS_SYSTEM, Rules
from hermes_desktop.platform.environment import merged

_IN_USER_HOME = (".local/bin", ".cargo/bin", ".bun/bin", ".deno/bin", ".volta/bin", "go/bin")
_NODE_LAUNCHERS = ("npx", "npm", "node")
_BUNDLED = (*_NODE_LAUNCHERS, "uv", "uvx")
_SYSTEM_WIDE = ("/opt/homebrew/bin", "/usr/local/bin", "/snap/bin", "/usr/bin", "/bin")


def child_environment(
    environ: Mapping[str, str],
    own: Mapping[str, str],
    executable: str,
    rules: Rules = THIS_SYSTEM,
) -> dict[str, str]:
    own = merged(own)
    child = merged({name: value for name, value in environ.items() if rules.passes_on(name)}, own)
    # A launcher such as npx looks for its runtime on PATH, and the two usually sit together.
    folders = [folder for folder in child.get("PATH", "").split(os.pathsep) if folder]
    folder, name = os.path.split(executable)
    if "PATH" not in own and (folder not in folders or Path(name).stem in _NODE_LAUNCHERS):
        child["PATH"] = os.pathsep.join(dict.fromkeys([folder, *folders]))
    return child


def find_executable(
    command: str,
    environ: Mapping[str, str],
    hermes_home: Path,
    cwd: Path,
    rules: Rules = THIS_SYSTEM,
    *,
    bundled_first: bool = False,
) -> str:
    """Search PATH and then the usual install folders, which a desktop app's PATH often lacks."""
    user = Path(environ.get("HOME") or Path.home())
    named = user / command[2:] if command.startswith(("~/", "~\\")) else Path(command)
    has_folder = os.sep in command or "/" in command
    folders = [cwd] if has_folder else _search_folders(environ, hermes_home, user)
    if bundled_first and command in _BUNDLED:
        folders = [*_bundled_folders(hermes_home), *folders]
    suffixes = rules.suffixes(named, environ)
    candidates = [f"{folder / named}{suffix}" for folder in folders for suffix in suffixes]
    files = [each for each in candidates if os.path.isfile(each)]
    for file in files:
        if rules.can_run(file):
            return os.path.abspath(file)
    if files:
        advice = "Make it executable with chmod +x, or name its interpreter as the command."
        raise Halt(say("{file} is not executable", advice, code=Code.LAUNCHER, file=files[0]))
    if command in _NODE_LAUNCHERS:
        advice = "Install Node.js, or give the command's full path."
    elif command in ("uv", "uvx"):
        advice = "Install uv, for example with `pipx install uv`, or give the command's full path."
    else:
        advice = "Install it, or give its full path as the command."
    raise Halt(say("{command} was not found", advice, code=Code.LAUNCHER, command=command))


def _bundled_folders(hermes_home: Path) -> list[Path]:
    """Where Hermes keeps its own copies of Node.js and uv."""
    homes = dict.fromkeys((hermes_home, Home(hermes_home).root))
    return [home / part for home in homes for part in ("node/bin", "node", "bin")]


def _search_folders(environ: Mapping[str, str], hermes_home: Path, user: Path) -> list[Path]:
    on_path = [Path(each) for each in environ.get("PATH", "").split(os.pathsep)]
    bundled = _bundled_folders(hermes_home)
    node_versions = sorted(user.glob(".nvm/versions/node/*/bin"), reverse=True)
    on_windows = [
        Path(environ[variable], folder)
        for variable, folder in (("APPDATA", "npm"), ("PROGRAMFILES", "nodejs"))
        if variable in environ
    ]
    usual = [*(user / each for each in _IN_USER_HOME), *node_versions, *on_windows]
    folders = [*on_path, *bundled, *usual, *map(Path, _SYSTEM_WIDE)]
    return [folder for folder in folders if folder.is_absolute()]
