"""Installing with npm."""

import asyncio
import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from hermes_desktop.connection.run_to_end import Outcome
from hermes_desktop.engine.installs.installer import Tree
from hermes_desktop.engine.installs.workshop import Workshop
from hermes_desktop.guard.packages import Package
from hermes_desktop.model.codes import Code
from hermes_desktop.model.installs import Release
from hermes_desktop.model.messages import Json, PanelError, say

# Each overrules a user's setting that would put other files in other places.
_HERE = ("--prefix=.", "--global=false", "--package-lock=true", "--save=true", "--dry-run=false")
_QUIET = ("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")


class Npm:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._typed = workshop.invocation

    async def fetch(self, folder: Path, version: str) -> Tree:
        (folder / "package.json").write_text('{"name": "locked", "private": true}')
        specs = (self._typed.spec_at(version), *self._typed.specs[1:])
        await self._npm(folder, "install", "--package-lock-only", "--save-exact", "--", *specs)
        # npm builds what comes from Git as it downloads it, whatever it is told of scripts.
        for package, about in _listed(folder / "package-lock.json"):
            if str(about.get("resolved")).startswith("git"):
                title = "This server cannot be locked, since it takes {package} from Git"
                advice = "Ask its author to depend on a published version."
                raise PanelError(say(title, advice, code=Code.LOCK, package=package.name))
        await self._npm(folder, "ci")
        return await asyncio.to_thread(self._tree, folder)

    async def run_scripts(self, folder: Path, version: str, tree: Tree) -> Tree:
        command = [self._workshop.program, "rebuild", *_HERE, *_QUIET, "--ignore-scripts=false"]
        self._checked(await self._workshop.run_scripts(command, folder, {}))
        return replace(tree, wants_scripts=())

    async def finish(self, folder: Path) -> None:
        pass

    async def latest(self, cwd: Path) -> Release:
        tag = self._typed.wish if re.fullmatch("[a-z][a-z-]+", self._typed.wish) else "latest"
        spec = f"{self._typed.package.name}@{tag}"
        outcome = await self._npm(cwd, "view", "--json", "--", spec, "version", "time")
        try:
            told = json.loads(outcome.output)
            version = str(told["version"] if isinstance(told, dict) else told)
        except (ValueError, KeyError):
            raise PanelError(self._workshop.failure(outcome)) from None
        with contextlib.suppress(ValueError, KeyError, TypeError):  # Not every registry has times.
            return Release(version, datetime.fromisoformat(told["time"][version]).timestamp())
        return Release(version)

    async def _npm(self, cwd: Path, verb: str, *words: str) -> Outcome:
        options = (*self._typed.options, *_HERE, *_QUIET, "--ignore-scripts")
        command = [self._workshop.program, verb, *options, *words]
        return self._checked(await self._workshop.run(command, cwd, {}))

    def _checked(self, outcome: Outcome) -> Outcome:
        if outcome.status != 0:
            raise PanelError(self._workshop.failure(outcome))
        return outcome

    def _tree(self, folder: Path) -> Tree:
        installed = list(_listed(folder / "node_modules" / ".package-lock.json"))
        scripted = (
            package
            for package, about in installed
            if about.get("hasInstallScript") or _has_scripts(folder / about["place"])
        )
        own = f"node_modules/{self._typed.package.name}"
        version = next(each.version for each, about in installed if about["place"] == own)
        programs = {
            name: f"{about['place']}/{file}"
            for _, about in sorted(installed, key=lambda each: each[1]["place"] == own)
            if about["place"] == own or self._typed.command
            for name, file in about.get("bin", {}).items()
        }
        packages = tuple(dict.fromkeys(package for package, _ in installed))
        return Tree(packages, tuple(dict.fromkeys(scripted)), version, self._chosen(programs))

    def _chosen(self, programs: dict[str, str]) -> str:
        """As npx chooses: the one that is named, the only one, or the one named as the package."""
        name = self._typed.command or self._typed.package.name.rpartition("/")[2]
        if not self._typed.command and len(set(programs.values())) == 1:
            return next(iter(programs.values()))
        if name not in programs:
            raise PanelError(self._workshop.no_command(list(programs)))
        return programs[name]


def _listed(file: Path) -> Iterator[tuple[Package, Json]]:
    try:
        places = json.loads(file.read_bytes())["packages"]
    except (FileNotFoundError, KeyError):
        advice = "Install a current Node.js, and put it first on your PATH."
        raise PanelError(say("Locking needs npm 7 or newer", advice, code=Code.LOCK)) from None
    for place, about in places.items():
        if place and "version" in about:
            name = about.get("name") or place.rpartition("node_modules/")[2]  # An alias has one.
            yield Package("npm", name, about["version"]), about | {"place": place}


def _has_scripts(package: Path) -> bool:
    """The registry's word on this is the publisher's, so the files are asked too."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        scripts = json.loads((package / "package.json").read_bytes()).get("scripts") or {}
        if any(map(scripts.get, ("preinstall", "install", "postinstall"))):
            return True
    return (package / "binding.gyp").exists()
