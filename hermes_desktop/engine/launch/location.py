"""Launch step: the folder that a process runs in, and the file that its command means."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.engine.launch.executable import find_executable
from hermes_desktop.engine.launch.plan import Plan
from hermes_desktop.engine.launch.relative_folder import starts_at_agent
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import say
from hermes_desktop.model.settings import Config, Launch
from hermes_desktop.platform.environment import merged
from hermes_desktop.platform.spare_folder import work_folder


class Location:
    def __init__(self, home: Home, config: Callable[[], Config]) -> None:
        self._config = config
        self._home = home

    async def __call__(self, plan: Plan) -> Plan:
        cwd, searched = self._folder(plan), merged(plan.environ, plan.launch.env)
        own_first = bool(self._config().hermes.prefers_own_launchers)
        executable = find_executable(
            plan.launch.command, searched, self._home.path, cwd, bundled_first=own_first
        )
        return replace(plan, cwd=str(cwd), executable=executable)

    def starts_at(self, launch: Launch, folder: str, *, may_be_hermes: bool) -> bool:
        """Whether a shared server's relative `cwd` is taken from this folder of an agent."""
        first = may_be_hermes and bool(self._config().hermes.honours_cwd)
        return starts_at_agent(launch, self._home.config.parent, folder, first=first)

    def _folder(self, plan: Plan) -> Path:
        if plan.launch.cwd:
            base = plan.agent_cwd or self._home.config.parent
            folder = Path(base, os.path.expanduser(plan.launch.cwd))
            if not folder.is_dir():
                title, advice = "The folder {folder} does not exist", "Create it, or correct `cwd`."
                raise Halt(say(title, advice, code=Code.ENTRY, folder=folder))
            return folder
        if os.path.isdir(plan.agent_cwd):
            return Path(plan.agent_cwd)
        # A shared server gets an empty folder, so that "." cannot mean the user's whole home.
        return work_folder(self._home)
