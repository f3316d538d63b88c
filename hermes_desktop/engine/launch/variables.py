"""Where `${VAR}` comes from, in order: `.env`, the environment, then the login shell's."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Mapping

from hermes_desktop.config.read.variables import read_dotenv
from hermes_desktop.engine.launch.surroundings import needed_from
from hermes_desktop.model.home import Home
from hermes_desktop.model.settings import Launch
from hermes_desktop.model.workspace import WORKSPACE_NAMES, workspace_values
from hermes_desktop.platform.environment import merged
from hermes_desktop.platform.shell_environment import login_environment
from hermes_desktop.platform.spare_folder import work_folder


class Variables:
    def __init__(self, home: Home, environ: Mapping[str, str]) -> None:
        self._home = home
        self._own = merged(environ)
        self._dotenv: dict[str, str] = {}
        self._login: dict[str, str] = {}
        self.environ: dict[str, str] = merged(environ)
        """All sources merged."""
        self.complete = asyncio.Event()

    def read_dotenv(self) -> None:
        self._dotenv = merged(read_dotenv(self._home.dotenv))
        self._merge()

    async def read_login_shell(self) -> None:
        self._login = await login_environment(self._own)
        self._merge()
        self.complete.set()

    def learn(self, environ: Mapping[str, str], *, override: bool) -> None:
        """Take in a front end's variables: it may have been started after an `export`."""
        path = _joined(self._own.get("PATH", ""), environ.get("PATH", ""))
        self._own = merged(self._own, environ) if override else merged(environ, self._own)
        self._own["PATH"] = path
        self._merge()

    def values(self, names: Iterable[str], forwarded: Mapping[str, str]) -> dict[str, str]:
        """An agent's value beats the panel's. One that is unset is absent; an empty one is not."""
        found = ((name, forwarded.get(name) or self._value(name)) for name in names)
        return {name: value for name, value in found if value is not None}

    def all_values(self) -> dict[str, str]:
        """Like `environ`, with the empty ones too."""
        return merged(dict.fromkeys((*self._dotenv, *self._own, *self._login), ""), self.environ)

    def _value(self, name: str) -> str | None:
        if name in WORKSPACE_NAMES:
            # With no agent, the empty folder that shared servers run in.
            with contextlib.suppress(OSError):
                return workspace_values(str(work_folder(self._home)))[name]
        is_set = any(name in each for each in (self._dotenv, self._own, self._login))
        return self.environ.get(name, "") if is_set or name in self.environ else None

    def differing(self, names: tuple[str, ...], forwarded: Mapping[str, str]) -> dict[str, str]:
        """Those of an agent's values that call for a connection of their own."""
        return {
            name: value
            for name in names
            # Hermes leaves a variable that it does not have as the literal reference.
            if (value := forwarded.get(name)) and value not in (f"${{{name}}}", f"${{env:{name}}}")
            if value != self.environ.get(name) and not self._dotenv.get(name)
        }

    def surroundings(self, launch: Launch, agent: Mapping[str, str]) -> dict[str, str]:
        """As for Hermes, `.env` beats the agent's environment."""
        return needed_from(launch, merged(agent, self._dotenv), self.environ) if agent else {}

    def _merge(self) -> None:
        sources = (self._login, self._own, self._dotenv)
        self.environ = merged(*({k: v for k, v in each.items() if v} for each in sources))
        # What the login shell lacks was put first on purpose, as a virtual environment is.
        login = self._login.get("PATH", "")
        added = [
            each
            for each in self._own.get("PATH", "").split(os.pathsep)
            if each not in login.split(os.pathsep)
        ]
        self.environ["PATH"] = _joined(self._dotenv.get("PATH", ""), *added, login) or os.defpath


def _joined(*paths: str) -> str:
    folders = (folder for path in paths for folder in path.split(os.pathsep) if folder)
    return os.pathsep.join(dict.fromkeys(folders))
