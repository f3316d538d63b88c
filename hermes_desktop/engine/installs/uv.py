"""Installing with uv. Building a package from its source is what counts as an install script."""

import asyncio
import importlib.metadata
import re
import tomllib
from datetime import datetime
from pathlib import Path

from hermes_desktop.connection.run_to_end import Outcome
from hermes_desktop.engine.installs.installer import Tree
from hermes_desktop.engine.installs.workshop import Workshop
from hermes_desktop.guard.packages import Package, pypi_name
from hermes_desktop.model.installs import Release
from hermes_desktop.model.messages import PanelError
from hermes_desktop.platform.commands import THIS_SYSTEM

_NO_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")
_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")


class Uv:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._typed = workshop.invocation
        self._built: list[Package] = []

    async def fetch(self, folder: Path, version: str) -> Tree:
        outcome = await self._workshop.run(self._install(version), folder, _places(folder))
        return await asyncio.to_thread(self._tree, folder, outcome)

    async def run_scripts(self, folder: Path, version: str, tree: Tree) -> Tree:
        self._built += tree.wants_scripts
        environ = self._workshop.environ
        settings = {name: value for name, value in environ.items() if name.startswith("UV_")}
        # In a sandbox uv would not find the user's settings, and would turn to another index.
        usual = Path(
            environ.get("XDG_CONFIG_HOME") or f"{environ.get('HOME')}/.config", "uv/uv.toml"
        )
        if usual.is_file():
            settings.setdefault("UV_CONFIG_FILE", str(usual))
        reads = [Path(settings["UV_CONFIG_FILE"])] if "UV_CONFIG_FILE" in settings else []
        settings |= _places(folder) | {"UV_NO_CACHE": "1"}
        outcome = await self._workshop.run_scripts(self._install(version), folder, settings, reads)
        return await asyncio.to_thread(self._tree, folder, outcome)

    async def finish(self, folder: Path) -> None:
        """A confined server cannot keep its own bytecode. `-S` runs no `.pth` file of a package."""
        tool = self._tool(folder)
        python = tool / THIS_SYSTEM.venv_scripts / f"python{THIS_SYSTEM.native_suffix}"
        command = [str(python), "-I", "-S", "-m", "compileall", "-qq", "-j0", *_site_packages(tool)]
        await self._workshop.run(command, folder, {})

    async def latest(self, cwd: Path) -> Release:
        options = list(self._typed.options)
        while extra := next((each for each in ("-w", "--with") if each in options), None):
            del options[options.index(extra) : options.index(extra) + 2]
        # Without its dependencies, uv needs no metadata and so builds nothing.
        asking = ("pip", "compile", "-", "--no-deps", "--format=pylock.toml", "--quiet")
        name = self._typed.package.name
        command = [self._workshop.program, *asking, f"--refresh-package={name}", *options]
        outcome = await self._workshop.run(command, cwd, {}, name.encode())
        try:
            (about,) = tomllib.loads(outcome.output)["packages"]
        except (ValueError, KeyError):
            raise PanelError(self._workshop.failure(outcome)) from None
        times = (
            each.get("upload-time") for each in (*about.get("wheels", ()), about.get("sdist", {}))
        )
        known = [each.timestamp() for each in times if isinstance(each, datetime)]
        return Release(about["version"], min(known, default=None))

    def _install(self, version: str) -> list[str]:
        built = [f"--no-binary-package={each.name}" for each in self._built]
        # Copies, since a link would share its file with uv's cache and all that uses that.
        options = ("--no-build", "--link-mode=copy", "--quiet", *built, *self._typed.options)
        return [self._workshop.program, "tool", "install", *options, self._typed.spec_at(version)]

    def _tool(self, folder: Path) -> Path:
        return folder / "tool" / self._typed.package.name

    def _tree(self, folder: Path, outcome: Outcome) -> Tree:
        if outcome.status != 0:
            names = dict.fromkeys(
                map(pypi_name, _NO_WHEEL.findall(" ".join(outcome.errors.split())))
            )
            unbuilt = (Package("PyPI", name) for name in names)
            if wanted := tuple(each for each in unbuilt if each not in self._built):
                return Tree(tuple(dict.fromkeys((self._typed.package, *wanted))), wanted)
            raise PanelError(self._workshop.failure(outcome))
        tool = self._tool(folder)
        found = importlib.metadata.distributions(path=_site_packages(tool))
        versions = {pypi_name(each.name): each.version for each in found}
        command = self._typed.command.removesuffix(".exe") + THIS_SYSTEM.native_suffix
        if not (program := tool / THIS_SYSTEM.venv_scripts / command).is_file():
            offered = sorted(each.name for each in (folder / "bin").iterdir())
            raise PanelError(self._workshop.no_command(offered))
        packages = tuple(Package("PyPI", *each) for each in sorted(versions.items()))
        return Tree(packages, (), versions[tool.name], program.relative_to(folder).as_posix())


def _places(folder: Path) -> dict[str, str]:
    tools = {"UV_TOOL_DIR": str(folder / "tool"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    return tools | {"UV_COMPILE_BYTECODE": "0", "NO_COLOR": "1"}


def _site_packages(tool: Path) -> list[str]:
    return [str(each) for pattern in _SITE_PACKAGES for each in tool.glob(pattern)]
