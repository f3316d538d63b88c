"""Running npm or uv for one entry, with the user's own registry settings."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hermes_desktop.connection.contracts import ProcessSpec
from hermes_desktop.connection.process.reaper import Reaper
from hermes_desktop.connection.run_to_end import Outcome, run_to_end
from hermes_desktop.engine.launch.confinement import Confinement
from hermes_desktop.engine.launch.executable import child_environment, find_executable
from hermes_desktop.engine.launch.expansion import Expansion
from hermes_desktop.engine.launch.plan import Plan
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.guard.invocation import Invocation, read_invocation
from hermes_desktop.guard.osv import SWITCHED_OFF
from hermes_desktop.guard.osv_tree import check_tree
from hermes_desktop.guard.packages import Package
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import MalwareReport, Verdict
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.sandbox import Sandbox
from hermes_desktop.model.settings import Config, Launch, ServerEntry
from hermes_desktop.model.tasks import in_daemon_thread
from hermes_desktop.network.variables import is_network_variable
from hermes_desktop.platform.environment import merged

_SECONDS = 900
_OF_A_REGISTRY = re.compile(r"(?i)npm_\w+|uv_\w+|node_extra_ca_certs|path")
_TOLD_LINES = 12


@dataclass(frozen=True)
class Workshops:
    home: Home
    config: Callable[[], Config]
    variables: Variables
    expansion: Expansion
    confinement: Confinement
    reaper: Reaper

    async def check(self, packages: Sequence[Package]) -> MalwareReport:
        if not self.config().preferences.malware_check:
            return MalwareReport(Verdict.NOT_CHECKED, reason=SWITCHED_OFF)
        environ = self.variables.environ
        return await in_daemon_thread(lambda: check_tree(packages, environ))

    async def open(self, entry: ServerEntry) -> "Workshop":
        """Raises PanelError if the entry cannot be locked, or its installer is not there."""
        typed = read_invocation(entry.launch)
        await self.variables.complete.wait()
        own = {key: text for key, text in entry.launch.env.items() if _steers_installer(key)}
        launcher, *options = await self.expansion.texts(typed.launcher, *typed.options)
        values = await self.expansion.texts(*own.values())
        environ = merged(self.variables.environ, dict(zip(own, values, strict=True)))
        here = self.home.path
        beside = os.path.dirname(find_executable(launcher, environ, here, here))
        environ["PATH"] = os.pathsep.join((beside, environ["PATH"]))
        program = find_executable(typed.installer, environ, here, here)
        return Workshop(self, entry, replace(typed, options=tuple(options)), program, environ)


@dataclass(frozen=True)
class Workshop:
    _parts: Workshops
    entry: ServerEntry
    invocation: Invocation
    program: str
    environ: Mapping[str, str]

    async def run(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], feed: bytes = b""
    ) -> Outcome:
        """For what runs no code of a package. `.npmrc` may refer to any variable, so all go."""
        path = child_environment(self.environ, {}, self.program)["PATH"]
        environ = merged(self.environ, {"PATH": path}, env)
        spec = ProcessSpec(command[0], tuple(command[1:]), environ, str(cwd))
        return await run_to_end(spec, self._parts.reaper, _SECONDS, feed)

    async def run_scripts(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], reads: Sequence[Path] = ()
    ) -> Outcome:
        """For what does. It gets no secret of a server, and is confined if its server is."""
        network = {name: v for name, v in self.environ.items() if is_network_variable(name)}
        sandbox = self.entry.sandbox and Sandbox(network=True, problem=self.entry.sandbox.problem)
        plan = Plan(
            replace(self.entry, sandbox=sandbox),
            Launch(command=command[0], args=tuple(command[1:]), env=network | dict(env), cwd="."),
            environ=self.environ,
            cwd=str(cwd),
            executable=command[0],
            programs=tuple(reads),
            workplace=cwd,
        )
        spec = (await self._parts.confinement(plan)).process()
        return await run_to_end(spec, self._parts.reaper, _SECONDS, b"")

    def failure(self, outcome: Outcome) -> Message:
        lines = (outcome.errors.strip() or outcome.output.strip()).splitlines()
        detail = "\n".join(each[:300] for each in lines[-_TOLD_LINES:])
        advice = "The server is as it was. Check the version, the network and the registry."
        title = "{installer} failed on {package}"
        if outcome.status is None:
            title = "{installer} took too long on {package}"
        installer, package = self.invocation.installer, self.invocation.package.name
        return say(
            title, advice, code=Code.LOCK, detail=detail, installer=installer, package=package
        )

    def no_command(self, offered: Sequence[str]) -> Message:
        return say(
            "It is not clear which program of {package} is the server",
            "Name it in the entry, after --package or --from. It has: {programs}.",
            code=Code.LOCK,
            package=self.invocation.package.name,
            programs=", ".join(offered) or "-",
        )


def _steers_installer(variable: str) -> bool:
    return bool(_OF_A_REGISTRY.fullmatch(variable)) or is_network_variable(variable)
