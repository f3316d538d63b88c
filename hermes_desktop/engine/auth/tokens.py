"""The tokens of one login, and their renewal. Importing this loads the SDK."""

import asyncio
import contextlib
import time
from collections import deque

from hermes_desktop.connection.contracts import RemoteSpec
from hermes_desktop.connection.oauth.client import OAuthClient
from hermes_desktop.connection.oauth.failures import explained
from hermes_desktop.connection.oauth.store import TokenStore
from hermes_desktop.engine.auth.contracts import FindServer
from hermes_desktop.engine.auth.index import LoginIndex
from hermes_desktop.model.file_names import file_stem
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import LoginView, State
from hermes_desktop.vault.backend import VaultError
from hermes_desktop.vault.redaction import Redactor
from hermes_desktop.vault.vault import Vault, shared_folder

# Tokens rotate for months, and each one that the redactor knows costs every log line some time.
_REMEMBERED_TOKENS = 32
_WHILE_CONNECTING_SECONDS = 0.5


class Tokens:
    def __init__(
        self,
        server: str,
        item: str,
        *,
        vault: Vault,
        home: Home,
        index: LoginIndex,
        redact: Redactor,
        find_server: FindServer,
        renew_ahead: float,
        renewals: Tasks,
    ) -> None:
        self.typed_url = ""
        self._index = index
        self._redact = redact
        self._find_server = find_server
        self._renew_ahead = renew_ahead
        self._renewals = renewals
        self._server = server
        self._vault = vault
        self._tokens: deque[str] = deque()
        self._client: OAuthClient | None = None
        self._renewal: asyncio.TimerHandle | None = None
        self._tried_to_renew: float | None = None
        """When those tokens were issued. Each set gets one try."""
        self._closed = False
        lock = shared_folder(home, "locks") / f"{file_stem(item)}.lock"
        self.store = TokenStore(vault, item, lock, self._stored)

    async def client(self, spec: RemoteSpec) -> OAuthClient:
        """Raises VaultError only if that keeps a known login out of reach."""
        if secret := spec.launch.oauth.client_secret:
            self._redact.learn(secret)
        try:
            await self.store.reload()
        except VaultError:
            # What is in memory serves until it expires.
            if self.store.record is None and self._index.item(self._server) == self.store.item:
                raise
        self._client = await OAuthClient.create(spec, self.store)
        return self._client

    async def sign_out(self, client: OAuthClient) -> bool:
        await self._vault.check()
        with explained():
            return await client.auth().delete_tokens()

    async def save(self) -> None:
        with contextlib.suppress(PanelError, OSError):
            if self.store.unsaved:
                await self.store.reload()

    def close(self) -> None:
        self._closed = True
        self._plan_renewal()
        self.store.close()

    def _plan_renewal(self) -> None:
        """Renewing ahead of time keeps the provider and the keyring off the path of a call."""
        if self._renewal:
            self._renewal.cancel()
        record, ahead = self.store.record, self._renew_ahead
        if self._closed or not (record and record.tokens and record.tokens.refresh_token):
            return
        issued, expires = record.tokens.issued_at, record.tokens.expires_at or 0
        if expires - issued > ahead and issued != self._tried_to_renew:
            self._renew_in(max(expires - ahead, (issued + expires) / 2) - time.time())

    def _renew_in(self, seconds: float) -> None:
        self._renewal = asyncio.get_running_loop().call_later(seconds, self._renewal_is_due)

    def _renewal_is_due(self) -> None:
        server, record = self._find_server(self._server), self.store.record
        if server and server.state is State.CONNECTING:
            self._renew_in(_WHILE_CONNECTING_SECONDS)
        elif server and server.state is State.CONNECTED and record and record.tokens:
            self._tried_to_renew = record.tokens.issued_at
            self._renewals.spawn(self._renew(), "renew login")

    async def _renew(self) -> None:
        if self._client:
            # After a failure, the next call tries again and reports it.
            with contextlib.suppress(PanelError), explained():
                await self._client.auth().refresh()

    def _stored(self) -> None:
        self._plan_renewal()
        record, item = self.store.record, self.store.item
        if record is None or (tokens := record.tokens) is None:
            self._index.forget(self._server, item)
            return
        secret = tokens.client.client_secret if tokens.client else None
        for each in (
            tokens.access_token,
            tokens.refresh_token,
            tokens.extra.get("id_token"),
            secret,
        ):
            self._learn(each)
        view = LoginView(
            signed_in=record.status.state == "authorized",
            issuer=tokens.authorization_server.issuer,
            scopes=tokens.scopes,
            expires_at=tokens.expires_at,
            renews=bool(tokens.refresh_token),
        )
        self._index.note(self._server, item, self.typed_url, view)

    def _learn(self, token: object) -> None:
        if not isinstance(token, str):
            return
        if token in self._tokens:
            self._tokens.remove(token)
        else:
            self._redact.learn(token)
        self._tokens.append(token)
        if len(self._tokens) > _REMEMBERED_TOKENS:
            self._redact.forget(self._tokens.popleft())
