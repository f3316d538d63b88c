"""The window's link to the service, and its copy of what the service has pushed."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QObject, QTimer, Signal

from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.agents import LiveCall
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.tasks import Tasks, happens
from hermes_desktop.model.views import (
    EditResult,
    PanelView,
    Question,
    ServerView,
    ToolView,
    Update,
    WarningView,
)

if TYPE_CHECKING:
    from hermes_desktop.control.client import Client

Connect = Callable[[Callable[[Update], None], bool], Awaitable["Client"]]
Work = Callable[[ControlApi], Awaitable[object]]

_GATHER_MS = 25
_UPDATE_SECONDS = 3600
_FIRST_RETRY = 0.5
_SLOWEST_RETRY = 15.0
_NEED_THE_USER = (Code.SSH, Code.FAR_PROGRAM, Code.FAR_SERVICE)
"""Trying a refused key again and again would also get this computer banned."""


@dataclass
class Changes:
    """What differs since the pages were last told. The sets hold server names."""

    link: bool = False
    panel: bool = False
    order: bool = False
    questions: bool = False
    calls: bool = False
    agents: bool = False
    grants: bool = False
    servers: set[str] = field(default_factory=set)
    tools: set[str] = field(default_factory=set)
    warnings: set[str] = field(default_factory=set)
    logged: set[str] = field(default_factory=set)
    listings: set[str] = field(default_factory=set)
    active: set[str] = field(default_factory=set)


class Session(QObject):
    changed = Signal(Changes)
    progressed = Signal(object)
    traced = Signal(object)
    answered = Signal(str)
    """This window has tried to answer that question."""
    failed = Signal(Message)
    edited = Signal(EditResult)
    busy = Signal(int)
    """1 as a request is sent, and -1 as it ends."""

    def __init__(self, connector: Connect, *, skip_first_run: bool = False, host: str = "") -> None:
        super().__init__()
        self.host = host
        """The other machine, if the service is on one."""
        self._restart = False
        self._link_note: Message | None = None
        self.tasks = Tasks()
        self.panel: PanelView | None = None
        self.servers: dict[str, ServerView] = {}
        self.tools: dict[str, tuple[ToolView, ...]] = {}
        self.warnings: dict[str, tuple[WarningView, ...]] = {}
        self.questions: tuple[Question, ...] = ()
        self.calls: tuple[LiveCall, ...] = ()
        self.link_problem: Message | None = None
        self.online = asyncio.Event()
        self._connector = connector
        self._skip_first_run = skip_first_run
        self._client: Client | None = None
        self._api: ControlApi | None = None
        self._order: tuple[str, ...] = ()
        self._looking = False
        self._retry = asyncio.Event()
        self._changes = Changes()
        # A burst of updates becomes one refresh.
        self._gather = QTimer(self, singleShot=True, interval=_GATHER_MS)
        self._gather.timeout.connect(self.flush)

    @property
    def api(self) -> ControlApi:
        if self._api is None:
            raise PanelError(
                say(
                    "The service cannot be reached",
                    "Try again once the window has reconnected.",
                    code=Code.SERVICE,
                )
            )
        return self._api

    @property
    def needs_consent(self) -> bool:
        """The user has not yet agreed to start this home's servers."""
        return bool(self.panel and self.panel.first_run and not self._skip_first_run)

    @property
    def paused(self) -> bool:
        return bool(self.panel and self.panel.paused)

    def ordered_servers(self) -> list[ServerView]:
        return [self.servers[name] for name in self._order if name in self.servers]

    def all_warnings(self) -> list[WarningView]:
        return [each for group in self.warnings.values() for each in group]

    def open_warnings(self, server: str | None = None) -> int:
        """The count that badges, rows and the tray show."""
        warnings = self.all_warnings() if server is None else self.warnings.get(server, ())
        return sum(not each.is_dealt_with for each in warnings)

    def start(self, after: asyncio.Event | None) -> None:
        """Connect once `after` is set. A window that opens minimised may never set it."""

        async def link() -> None:
            if after:
                await happens(after, 0.5)
            await self._stay_connected()

        self.tasks.spawn(link(), "service link")
        self.tasks.spawn(self._watch_for_updates(), "look for updates")

    def retry_now(self, *, restart: bool = False) -> None:
        self._restart = restart
        self._retry.set()

    async def close(self) -> None:
        await self.tasks.close()
        self._gather.stop()

    def act(self, work: Work) -> None:
        """Make a request in the background. Its failure or its notes are announced."""

        async def request() -> object:
            return await work(self.api)

        self.spawn(request())

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        task = self.tasks.spawn(self._announce(work), "window action")
        task.add_done_callback(lambda _: work.close())  # It may be cancelled before it began.

    def flush(self) -> None:
        changes, self._changes = self._changes, Changes()
        self._gather.stop()
        self.changed.emit(changes)

    async def _announce(self, work: Awaitable[object]) -> None:
        try:
            result = await work
        except PanelError as error:
            self.failed.emit(error.message)
        else:
            if isinstance(result, EditResult):
                self.edited.emit(result)

    async def _stay_connected(self) -> None:
        delay = _FIRST_RETRY
        while True:
            try:
                restart, self._restart = self._restart, False
                await self._use(await self._connector(self._apply, restart))
                title = "The link to {host} is lost" if self.host else "The service has stopped"
                problem = say(title, "The window reconnects by itself.", host=self.host)
                delay = _FIRST_RETRY
            except PanelError as error:
                problem = error.message
            self._set_link(problem)
            self._retry.clear()
            await happens(self._retry, None if problem.code in _NEED_THE_USER else delay)
            delay = min(delay * 2, _SLOWEST_RETRY)

    async def _use(self, client: "Client") -> None:
        try:
            self._client, self._looking = client, False
            self._api = cast(ControlApi, _Counted(client.api, self.busy.emit))
            # A new snapshot need not mention what has become empty meanwhile.
            self._changes.warnings.update(self.warnings)
            self._changes.tools.update(self.tools)
            self.tools, self.warnings = {}, {}
            await client.api.subscribe(answers_questions=True)
            self._go_online()
            if client.note and client.note != self._link_note:
                self._link_note = client.note
                self.edited.emit(EditResult("", (client.note,)))
            await client.wait_closed()
        finally:
            self._client = self._api = None
            self.online.clear()
            await client.close()

    def _go_online(self) -> None:
        if not self.online.is_set():
            self.online.set()
            self._set_link(None)
            self._look_once_allowed()

    def _look_once_allowed(self) -> None:
        if self.online.is_set() and not self._looking and not self.needs_consent:
            self._looking = True
            self.act(lambda api: api.look())

    async def _watch_for_updates(self) -> None:
        """The service asks a registry at most once a day. A failure shows when the user asks."""
        while True:
            await self.online.wait()
            with contextlib.suppress(PanelError):
                if self._client and any(each.lock.version for each in self.servers.values()):
                    await self._client.api.updates(None, True)
            await asyncio.sleep(_UPDATE_SECONDS)

    def _set_link(self, problem: Message | None) -> None:
        self.link_problem = problem
        if problem:
            self.questions, self.calls = (), ()
        self._changes.link = self._changes.questions = True
        self.flush()

    def _apply(self, update: Update) -> None:
        changes = self._changes
        self.servers.update({each.name: each for each in update.servers})
        self.tools.update(update.tools)
        self.warnings.update(update.warnings)
        changes.servers.update(each.name for each in update.servers)
        changes.tools.update(update.tools)
        changes.warnings.update(update.warnings)
        changes.logged.update(update.logged)
        changes.listings.update(update.listings)
        changes.active.update(update.active)
        changes.agents |= update.agents_changed
        changes.grants |= update.grants_changed
        if update.traced:
            self.traced.emit(update.traced)
        if update.order is not None:
            self._reorder(update.order)
        if update.panel is not None:
            self.panel, changes.panel = update.panel, True
            self._look_once_allowed()
        if update.questions is not None:
            self.questions, changes.questions = update.questions, True
        if update.calls is not None:
            self.calls, changes.calls = update.calls, True
        for progress in update.progress:
            self.progressed.emit(progress)
        if self.host and self._client and update.order is not None:
            self._go_online()  # On a slow link, the servers should not wait for all their tools.
        if self.online.is_set() and not self._gather.isActive():
            self._gather.start()

    def _reorder(self, order: tuple[str, ...]) -> None:
        self._order, self._changes.order = order, True
        for gone in self.servers.keys() - set(order):
            del self.servers[gone]
            self.tools.pop(gone, None)
            self.warnings.pop(gone, None)
            self._changes.tools.add(gone)
            self._changes.warnings.add(gone)


class _Counted:
    def __init__(self, api: ControlApi, count: Callable[[int], object]) -> None:
        self._api, self._count = api, count

    def __getattr__(self, method: str) -> Callable[..., Awaitable[Any]]:
        async def request(*positional: Any, **named: Any) -> Any:
            self._count(1)
            try:
                return await getattr(self._api, method)(*positional, **named)
            finally:
                self._count(-1)

        return request


def on_host(session: Session, text: str) -> str:
    return f"{session.host}: {text}" if session.host else text
