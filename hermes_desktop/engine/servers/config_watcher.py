"""The config in force: reading it, and noticing when it or `.env` changes."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace

from hermes_desktop.config.edit.file import ConfigFile
from hermes_desktop.config.read.installed_hermes import installed_hermes
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.launch.supplier import Supplier
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.platform.spare_folder import can_save

# Polling two files is cheap, and works through symlinks and on network drives.
_POLL_SECONDS = 0.3
_SETTLE_SECONDS = 0.1
_EMPTY_SETTLE_ROUNDS = 20
_SUPPLY_SECONDS = 2


class ConfigWatcher:
    def __init__(self, home: Home, variables: Variables, follow: Callable[[], list[str]]) -> None:
        """`follow` brings the engine in step, and returns the servers that this touched."""
        self._home = home
        self._variables = variables
        self._follow = follow
        self._config = Config()
        self._stamp: object = None
        self._loading = asyncio.Lock()
        self._tasks = Tasks()
        self.file = ConfigFile(home)
        self.suppliers: set[Supplier] = set()
        """Clients, which are asked for a new variable before any server is started without it."""
        self.exists = False
        self.undo_label: Message | None = None
        self.problem: Message | None = None
        """Why the file cannot be used. The last good config stays in force."""
        self.amend: Callable[[Config], Config] = lambda config: config
        """Lets a host program add servers that are in no file."""

    def current(self) -> Config:
        return self._config

    async def start(self) -> None:
        self._tasks.spawn(self._read_login_shell(), "login shell")
        await self.load()
        self._tasks.spawn(self._watch(), "watch config")

    async def close(self) -> None:
        await self._tasks.close()

    async def load(self) -> list[str]:
        """Returns the servers that were added, removed or restarted."""
        async with self._loading:
            self._stamp, good = self._stamps(), self._config
            try:
                config = self.amend(await asyncio.to_thread(self._read))
                await asyncio.gather(
                    *(each.supply(each.lacking(config), _SUPPLY_SECONDS) for each in self.suppliers)
                )
                self._config, self.problem = config, None
                return self._follow()
            except PanelError as error:
                self._config, self.problem = good, error.message
                return self._follow()

    async def catch_up(self) -> None:
        """Read an edit that has not been noticed yet, so that a command acts on the file."""
        if (self._stamps() != self._stamp and not self._emptied()) or self._loading.locked():
            await self.load()

    async def reload(self) -> list[str]:
        """Like `load`, with the login shell's variables too. Raises for a file that is unusable."""
        await self._variables.read_login_shell()
        touched = await self.load()
        if self.problem:
            raise PanelError(self.problem)
        return touched

    def saving_problem(self) -> Message | None:
        with contextlib.suppress(OSError):
            folder = self._home.data if self._home.data.exists() else self._home.path
            if folder.exists() and not can_save(folder):
                return say(
                    "Nothing can be saved in {folder}, which is full or read-only",
                    "Calls go on, but history, logs, approvals and undo are not kept. "
                    "Free some space, or make it writable.",
                    folder=folder,
                )
        return None

    def _read(self) -> Config:
        self._variables.read_dotenv()
        self.exists = self._home.config.exists()
        self.undo_label = self.file.undo_label()
        hermes = installed_hermes(self._home, self._variables.environ)
        config = parse(self.file.read() or "", hermes, self._variables.all_values())
        note = self.file.encoding_note()
        return replace(config, notes=(*config.notes, note)) if note else config

    async def _read_login_shell(self) -> None:
        await self._variables.read_login_shell()
        self._follow()
        # Its PATH may lead to a Hermes that was out of sight, and a filter may need its variables.
        hermes = await asyncio.to_thread(installed_hermes, self._home, self._variables.environ)
        async with self._loading:
            filters = [each for entry in self._config.servers.values() for each in entry.filters]
            outdated = hermes != self._config.hermes or any(each.by_variable for each in filters)
        if outdated:
            await self.load()

    def _stamps(self) -> object:
        try:
            dotenv = self._home.dotenv.stat()
        except OSError:
            return self.file.stamp(), None, self.saving_problem()
        return (
            self.file.stamp(),
            (dotenv.st_mtime_ns, dotenv.st_size, dotenv.st_ino),
            self.saving_problem(),
        )

    def _emptied(self) -> bool:
        with contextlib.suppress(OSError):
            if self._home.config.stat().st_size:
                return False
        return bool(self._config.servers)

    async def _watch(self) -> None:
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
