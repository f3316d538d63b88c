"""All servers of one home, kept in step with its config."""

import asyncio
import contextlib
import difflib
import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from hermes_desktop.config.edit.file import ConfigFile
from hermes_desktop.config.read.plaintext import plaintext_in
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.context import Context
from hermes_desktop.engine.health.warnings import standing_warning
from hermes_desktop.engine.launch.steps import depends_on_check
from hermes_desktop.engine.servers.callers import Agent
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.tools.inspector import Records
from hermes_desktop.model.changes import PANEL, Aspect
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import Severity
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.timing import Timing
from hermes_desktop.model.views import PanelView, WarningKind, WarningView

# Polling two files is cheap, and works through symlinks and on network drives.
_POLL_SECONDS = 0.3
_SETTLE_SECONDS = 0.1
_EMPTY_SETTLE_ROUNDS = 20


class Engine:
    def __init__(
        self, home: Home, environ: Mapping[str, str] | None = None, timing: Timing | None = None
    ) -> None:
        self.context = Context(home, os.environ if environ is None else environ, timing or Timing())
        self.file = ConfigFile(home)
        self.servers: dict[str, Server] = {}
        self.context.servers = lambda: list(self.servers.values())
        self.agents: list[Agent] = []
        self.config_problem: Message | None = None
        self.amend: Callable[[Config], Config] = lambda config: config
        """Lets a host program add servers that are in no file."""
        self._config_exists = False
        self._undo_label: Message | None = None
        self._stamp: object = None
        self._watchers: set[object] = set()
        self._loading = asyncio.Lock()
        self._agent_ids = itertools.count(1)
        self._tasks = Tasks()

    async def start(self) -> None:
        self._tasks.spawn(self._read_login_shell(), "login shell")
        await self.load()
        self._tasks.spawn(self._watch_files(), "watch config")

    async def close(self) -> None:
        context = self.context
        await self._tasks.close()
        await asyncio.gather(*(server.close() for server in self.servers.values()))
        await context.logins.close()
        await context.tasks.wait()
        await context.secrets.close()
        await context.history.close()
        await asyncio.to_thread(context.reaper.close)

    def server(self, name: str) -> Server:
        if name in self.servers:
            return self.servers[name]
        if self.config_problem:
            raise PanelError(self.config_problem)
        title = "There is no server named {server}"
        if near := difflib.get_close_matches(name, self.servers, 1):
            raise PanelError(say(title, "Did you mean {near}?", server=name, near=near[0]))
        raise PanelError(say(title, "`hermes-desktop list` shows them all.", server=name))

    def chosen(self, names: Iterable[str] | None) -> list[Server]:
        return list(self.servers.values()) if names is None else list(map(self.server, names))

    async def load(self) -> list[str]:
        """Read the config and `.env`. Returns the servers that were added, removed or restarted."""
        async with self._loading:
            self._stamp, good = self._stamps(), self.context.config
            try:
                config = self.amend(await asyncio.to_thread(self._read))
                self.config_problem = None
                return self._reconcile(config)
            except PanelError as error:
                self.config_problem = error.message
                return self._reconcile(good)

    async def catch_up(self) -> None:
        """Read an edit that the watcher has not seen yet, so that a command acts on the file."""
        if (self._stamps() != self._stamp and not self._emptied()) or self._loading.locked():
            await self.load()

    async def reload(self, environ: Mapping[str, str]) -> list[str]:
        self.context.variables.learn(environ, override=True)
        await self.context.variables.read_login_shell()
        touched = await self.load()
        if self.config_problem:
            raise PanelError(self.config_problem)
        return touched

    def learn(self, environ: Mapping[str, str]) -> None:
        self.context.secrets.meet(environ)
        before = self.context.variables.environ
        self.context.variables.learn(environ, override=False)
        if self.context.variables.environ != before:
            self._reconcile(self.context.config)

    def look(self, watcher: object, names: Iterable[str] | None) -> list[Server]:
        servers = self.chosen(names)
        if names is None:
            self._watchers.add(watcher)
        for server in servers:
            server.watchers.add(watcher)
            server.settle()
        return servers

    def look_away(self, watcher: object) -> None:
        self._watchers.discard(watcher)
        for server in self.servers.values():
            if watcher in server.watchers:
                server.watchers.discard(watcher)
                server.settle()

    async def discovered(self, servers: Iterable[Server]) -> None:
        """Wait until none of them is making its first attempt, or discovery's time is up."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.context.timing.discovery):
                await self.context.variables.complete.wait()
                for server in servers:
                    await server.main.supervisor.settled()

    def attach(
        self,
        server: str | None,
        environ: Mapping[str, str],
        cwd: str,
        notify: Callable[[str, Json], None],
    ) -> Agent:
        agent = Agent(next(self._agent_ids), server, environ, cwd, notify)
        self.agents.append(agent)
        for each in self.servers_of(agent):
            each.attach(agent)
        return agent

    def detach(self, agent: Agent) -> None:
        self.agents.remove(agent)
        for server in self.servers_of(agent):
            server.detach(agent)

    def servers_of(self, agent: Agent) -> list[Server]:
        if agent.server is None:
            return list(self.servers.values())
        return [self.servers[agent.server]] if agent.server in self.servers else []

    def panel(self) -> PanelView:
        home, config = self.context.home, self.context.config
        return PanelView(
            home=str(home.path),
            profile=home.profile,
            config_path=str(home.config),
            config_exists=self._config_exists,
            first_run=not (home.data / "welcomed").exists(),
            config_problem=self.config_problem,
            undo_label=self._undo_label,
            hermes_auto_reloads=config.hermes_auto_reloads,
            list_form=config.list_form,
            vault=self.context.secrets.view(),
            policy=config.policy,
            preferences=config.preferences,
        )

    def finish_first_run(self) -> None:
        (self.context.home.private_folder() / "welcomed").touch()
        self.context.changes.mark(PANEL, Aspect.STATE)

    def file_warnings(self) -> list[WarningView]:
        config, redact = self.context.config, self.context.redact
        problems = [each for each in (self.config_problem, config.policy_problem) if each]
        title = "tool_whitelist names {server}, which is no server here, so it restricts nothing"
        strays = [
            say(title, "Check the name against the list of servers.", server=name)
            for name in config.policy.tool_whitelist
            if name not in config.servers
        ]
        notes = (*config.notes, *strays)
        return [
            standing_warning(
                None,
                WarningKind.SECRET if message.code is Code.PLAINTEXT else WarningKind.CONFIG,
                message.cleaned(redact),
                severity,
            )
            for severity, messages in ((Severity.HIGH, problems), (Severity.LOW, notes))
            for message in messages
        ]

    def _read(self) -> Config:
        self.context.variables.read_dotenv()
        self._config_exists = self.context.home.config.exists()
        self._undo_label = self.file.undo_label()
        config = parse(self.file.read() or "")
        note = self.file.encoding_note()
        return replace(config, notes=(*config.notes, note)) if note else config

    def _reconcile(self, config: Config) -> list[str]:
        context = self.context
        before, context.config = context.config, config
        context.names.prefix = config.resolution.prefix
        touched = [name for name in self.servers if name not in config.servers]
        for name in touched:
            self.servers[name].retire()
            context.tasks.spawn(self.servers[name].close(), f"remove {name}")
        servers = {}
        for name, entry in config.servers.items():
            for secret in plaintext_in(entry) if entry != before.servers.get(name) else ():
                context.redact.learn(secret.value)
            if name not in self.servers:
                servers[name] = Server(context, entry, Records(context, name))
                touched.append(name)
            elif (servers.setdefault(name, self.servers[name])).apply(entry):
                touched.append(name)
        added = [server for name, server in servers.items() if name not in self.servers]
        self.servers = servers
        context.secrets.follow_config()
        context.logins.follow_config()
        for server in added:
            self._welcome(server)
        self._apply_global_settings(before, config)
        context.changes.mark(PANEL, Aspect.VIEW)
        return touched

    def _apply_global_settings(self, before: Config, config: Config) -> None:
        offers_differ = (before.policy, before.resolution) != (config.policy, config.resolution)
        check_switched = before.preferences.malware_check != config.preferences.malware_check
        for server in self.servers.values():
            if offers_differ:
                server.offer_changed()
            if check_switched and depends_on_check(server.entry.launch, server.malware):
                server.restart()

    def _welcome(self, server: Server) -> None:
        server.watchers |= self._watchers
        for agent in self.agents:
            if agent.server in (None, server.name):
                server.attach(agent)
        server.settle()
        server.offer_changed()

    async def _read_login_shell(self) -> None:
        await self.context.variables.read_login_shell()
        self._reconcile(self.context.config)

    def _stamps(self) -> object:
        try:
            dotenv = self.context.home.dotenv.stat()
        except OSError:
            return self.file.stamp(), None
        return self.file.stamp(), (dotenv.st_mtime_ns, dotenv.st_size, dotenv.st_ino)

    def _emptied(self) -> bool:
        with contextlib.suppress(OSError):
            if self.context.home.config.stat().st_size:
                return False
        return bool(self.servers)

    async def _watch_files(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if (stamp := self._stamps()) != self._stamp:
                # An editor may empty the file before it writes it; that is no edit.
                for _ in range(_EMPTY_SETTLE_ROUNDS if self._emptied() else 1):
                    if self._stamps() == stamp:
                        await asyncio.sleep(_SETTLE_SECONDS)
                if self._stamps() == stamp:
                    # A task of its own, so that a failure cannot end the watching.
                    await asyncio.wait([self._tasks.spawn(self.load(), "load config")])
