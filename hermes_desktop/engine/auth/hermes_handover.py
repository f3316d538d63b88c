"""Taking over a routed server's login from Hermes' plain files.

Providers revoke a grant that two parties refresh. So while a Hermes may still hold it, we only
borrow its current access token.
"""

import asyncio
import contextlib
import time
from typing import TYPE_CHECKING, Any

from hermes_desktop.connection.oauth.hermes import HermesGrant, TokenFiles, holders
from hermes_desktop.engine.auth.contracts import FindServer
from hermes_desktop.model.changes import Aspect, Changes
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.model.tasks import Tasks, happens
from hermes_desktop.model.views import State
from hermes_desktop.vault.redaction import Redactor

if TYPE_CHECKING:
    from hermes_desktop.connection.oauth.client import OAuthClient

_LOOK_SECONDS = 2
_RETRY_SECONDS = 60


class Handover:
    def __init__(
        self,
        server: str,
        *,
        home: Home,
        find_server: FindServer,
        redact: Redactor,
        changes: Changes,
        tasks: Tasks,
    ) -> None:
        self.notice: Message | None = None
        self.retry = asyncio.Event()
        self._home = home
        self._find_server = find_server
        self._redact = redact
        self._changes = changes
        self._name = server
        self._tasks = tasks
        self._files = TokenFiles(home, server)
        self._routed_at: float | None = None
        """Set while there is something to take over; no earlier than the routing."""
        self._watching = False
        self._turn = asyncio.Lock()
        self._grant: HermesGrant | None = None
        self._client: OAuthClient | None = None

    def follow_config(self, config: Config, *, vault_lasts: bool) -> None:
        if not (vault_lasts and self._is_due(config)):
            self._finish()
            return
        if self._routed_at is None:
            self._routed_at = _changed_at(self._home)
        if not self._watching:
            self._watching = True
            self._tasks.spawn(self._watch(), f"take over the login of {self._name}")

    def lent(self) -> Any:
        """An `httpx2.Auth` with Hermes' access token, while we have no good login of our own."""
        record = self._client.store.record if self._client else None
        if self._grant is None or (record and record.status.state == "authorized"):
            return None
        from mcp.client.oauth import BearerAuth

        async def current() -> str | None:
            tokens = self._client.tokens if self._client else None
            source = self._grant or tokens
            return source.access_token if source else None

        async def look_again(rejected: str) -> None:
            if self._grant and (grant := await self._read()):
                self._grant = grant

        return BearerAuth(current, on_unauthorized=look_again)

    async def advance(self, client: "OAuthClient") -> None:
        """Take the login over if that is safe now, and otherwise borrow it."""
        from hermes_desktop.connection.oauth.failures import explained

        async with self._turn:
            if self._routed_at is None:
                return
            # In this order: a Hermes that exits in between may have renewed the tokens.
            held, grant = await self._held(), await self._read()
            self._client, self._grant = client, grant
            if grant is None:
                self._finish()
            elif not held and self._routed_at is not None:
                try:
                    with explained():
                        await client.adopt(grant)
                    await asyncio.to_thread(self._files.delete)
                    self._finish()
                except PanelError as error:
                    self._tell(_failed(self._name, error.message.text))
                except (OSError, ValueError, TypeError) as error:
                    self._tell(_failed(self._name, type(error).__name__))

    async def _watch(self) -> None:
        try:
            while self._routed_at is not None and (server := self._find_server(self._name)):
                before, held = self._grant, await self._held()
                if not held or await self._read() != before:
                    with contextlib.suppress(PanelError):
                        await server.rehearse()  # Which comes back to `advance`.
                    changed = self._routed_at is None or self._grant != before
                    if changed and server.state is State.NEEDS_LOGIN:
                        server.restart()
                if self._routed_at is not None:
                    await self._pause(_LOOK_SECONDS if held else _RETRY_SECONDS)
        finally:
            self._watching = False

    async def _pause(self, seconds: float) -> None:
        await happens(self.retry, seconds)
        self.retry.clear()

    async def _held(self) -> bool:
        since = self._routed_at or time.time()
        pids = await asyncio.to_thread(holders, self._home, self._name, since)
        if pids and self._routed_at is not None:
            self._tell(
                say(
                    "A running Hermes still holds the login of {server} (process {pids})",
                    "Run /reload-mcp in it, or close it. The login then moves to the keyring; "
                    "until then it is not renewed here.",
                    server=self._name,
                    pids=", ".join(map(str, pids)),
                )
            )
        return bool(pids)

    async def _read(self) -> HermesGrant | None:
        if grant := await asyncio.to_thread(self._files.read):
            for secret in (grant.access_token, grant.tokens.get("refresh_token")):
                self._redact.learn(str(secret or ""))
        return grant

    def _is_due(self, config: Config) -> bool:
        entry = config.servers.get(self._name)
        if not (entry and entry.routed and entry.launch.oauth.required):
            return False
        # Under another config file, or under a name that Hermes spells alike, it may be in use.
        shared = self._home.config != Home(self._home.path).config or any(
            TokenFiles(self._home, other.name).stem == self._files.stem
            for other in config.servers.values()
            if other is not entry and other.launch.oauth.required
        )
        return not entry.problem and not shared and self._files.path.exists()

    def _finish(self) -> None:
        self._routed_at = self._grant = None
        self._tell(None)

    def _tell(self, notice: Message | None) -> None:
        if notice != self.notice:
            self.notice = notice
            self._changes.mark(self._name, Aspect.WARNINGS)


def _changed_at(home: Home) -> float:
    try:
        status = home.config.stat()
    except OSError:
        return time.time()
    return max(status.st_mtime, status.st_ctime)


def _failed(server: str, cause: str) -> Message:
    return say(
        "Hermes' login of {server} could not be moved to the keyring",
        "Its files in mcp-tokens are kept, and this is tried again each minute.",
        detail=cause,
        server=server,
    )
