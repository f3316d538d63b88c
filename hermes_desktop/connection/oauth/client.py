"""The SDK's OAuth client, set up from one entry's settings."""

import asyncio
import contextlib
import secrets
import ssl
from collections.abc import AsyncGenerator, Callable
from typing import Self

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    AuthorizationServerMetadata,
    Challenge,
    Discovery,
    OAuthApp,
    RegisteredClient,
    ServerSettings,
    StepContext,
    Tokens,
    UserAuth,
)

from hermes_desktop.connection.contracts import Halt, RemoteSpec
from hermes_desktop.connection.oauth.hermes import HermesGrant
from hermes_desktop.connection.oauth.issuers import same_issuer
from hermes_desktop.connection.oauth.steps import Steps
from hermes_desktop.connection.oauth.store import TokenStore
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.settings import OAUTH_APPLICATION_TYPES, OAUTH_METHODS, OAuthSettings
from hermes_desktop.model.views import State
from hermes_desktop.network.client import client_for_any_host
from hermes_desktop.network.fetch import USER_AGENT
from hermes_desktop.network.tls import UnreadableCertificate, tls_context

_USER = "hermes-desktop"
_NAME = "Hermes Desktop"
_CHOICES = {
    "flow": ("browser",),
    "application_type": OAUTH_APPLICATION_TYPES,
    "token_endpoint_auth_method": OAUTH_METHODS,
}


class OAuthClient:
    def __init__(self, spec: RemoteSpec, store: TokenStore, trust: ssl.SSLContext) -> None:
        self.store = store
        self.url = spec.launch.url
        self.settings = spec.launch.oauth
        self._spec = spec
        self._trust = trust
        self._steps = Steps(self.settings)
        self._auths: dict[str, UserAuth] = {}

    @classmethod
    async def create(cls, spec: RemoteSpec, store: TokenStore) -> Self:
        try:
            trust = await asyncio.to_thread(tls_context, spec.launch.tls, spec.environ)
        except UnreadableCertificate as error:
            raise Halt(error.message) from error
        client = cls(spec, store, trust)
        try:
            client.auth()
        except ValueError as error:
            advice = "Correct the entry's oauth section."
            title = "The OAuth settings are not valid"
            raise Halt(
                say(title, advice, code=Code.ENTRY, detail=str(error)), State.INVALID
            ) from None
        return client

    @property
    def tokens(self) -> Tokens | None:
        return self.store.record.tokens if self.store.record else None

    def auth(self, provider: AuthorizationServerMetadata | None = None) -> UserAuth:
        """A configured client is bound to the issuer of its tokens, so no other gets its secret."""
        provider = provider or (self.tokens.authorization_server if self.tokens else None)
        issuer = provider.issuer if provider else ""
        if issuer not in self._auths:
            settings = ServerSettings(
                client=self._configured_client(provider),
                scopes=self.settings.scope.split() or None,
                allow_fixed_redirect_uri=True,
            )
            app = OAuthApp(
                self.settings.client_name or _NAME,
                store=self.store,
                client_metadata_url=self.settings.client_document or None,
                server_settings={self.url: settings},
                steps=self._steps,
                http_client_factory=self._http_client,
            )
            self._auths[issuer] = app.auth(self.url, user_id=_USER)
        return self._auths[issuer]

    async def begin(self, challenge: Challenge | None, redirect_uri: str) -> "Authorization":
        _check_choices(self.settings)
        challenge = challenge if challenge and challenge.server_url == self.url else None
        auth, client = self.auth(), self.tokens.client if self.tokens else None
        if self.settings.client_id and (not client or client.client_id != self.settings.client_id):
            auth = self.auth((await self._discover(challenge)).authorization_server)
        session = secrets.token_hex(16)
        request = await auth.start_authorization(
            challenge, session_id=session, redirect_uri=redirect_uri
        )
        return Authorization(auth, session, request.url, request.state)

    async def adopt(self, grant: HermesGrant) -> None:
        """Store Hermes' tokens as ours, unless ours are newer and still good."""
        await self.store.reload()
        record = self.store.record
        ours = record.tokens if record and record.status.state == "authorized" else None
        if ours and ours.issued_at >= grant.written_at:
            return
        discovery = await self._discover(None)
        provider = discovery.authorization_server
        issuer = provider.issuer
        names = (issuer, self._steps.published_name(issuer))
        if grant.issuer and not any(same_issuer(grant.issuer, each) for each in names):
            raise PanelError(say("Its tokens come from another issuer: {name}", name=grant.issuer))
        given = grant.tokens
        tokens = Tokens(
            access_token=grant.access_token,
            refresh_token=given.get("refresh_token") or None,
            issued_at=grant.written_at,
            expires_at=given.get("expires_at")
            or (grant.written_at + float(given["expires_in"]) if given.get("expires_in") else None),
            scopes=tuple(str(given.get("scope") or "").split()),
            authorization_server=provider,
            resource=discovery.resource,
            client=self._configured_client(provider) or _registered_by_hermes(grant, issuer),
        )
        await self.auth(provider).set_tokens(tokens)

    async def _discover(self, challenge: Challenge | None) -> Discovery:
        context = StepContext(
            server_url=self.url, challenge=challenge, http_client_factory=self._http_client
        )
        return await self._steps.discover(context)

    def _configured_client(
        self, provider: AuthorizationServerMetadata | None
    ) -> RegisteredClient | None:
        if not self.settings.client_id or provider is None:
            return None
        secret, offered = (
            self.settings.client_secret,
            provider.token_endpoint_auth_methods_supported,
        )
        basic_only = "client_secret_basic" in offered and "client_secret_post" not in offered
        usual = "client_secret_basic" if basic_only else "client_secret_post"
        method = self.settings.token_endpoint_auth_method or usual
        return RegisteredClient(
            issuer=provider.issuer,
            client_id=self.settings.client_id,
            client_secret=secret or None,
            token_endpoint_auth_method=method if secret else "none",
        )

    def _http_client(self) -> httpx2.AsyncClient:
        # The provider is on another host than the server, so it may need another proxy.
        client = client_for_any_host(self._trust, self._spec.environ)
        client.headers["User-Agent"] = " ".join(self.settings.user_agent.split()) or USER_AGENT
        return client


class Authorization:
    """A login that waits for the browser."""

    def __init__(self, auth: UserAuth, session: str, url: str, state: str) -> None:
        self.url = url
        self.state = state
        self._auth = auth
        self._session = session

    async def finish(self, callback_url: str) -> None:
        await self._auth.finish_authorization(callback_url, session_id=self._session)


def _check_choices(settings: OAuthSettings) -> None:
    """Only a new sign-in needs these, so a login that exists keeps working whatever they say."""
    if settings.flow == "device":
        raise PanelError(
            say(
                "Hermes Desktop cannot sign in with a device code",
                "Set oauth.flow: browser. On a machine without a browser, run "
                "`hermes-desktop login --no-browser` and open the address elsewhere.",
                code=Code.ENTRY,
            )
        )
    for key, choices in _CHOICES.items():
        if getattr(settings, key) not in ("", *choices):
            title, advice = "oauth.{key} has an unknown value", "Use one of: {known}."
            raise PanelError(say(title, advice, code=Code.ENTRY, key=key, known=", ".join(choices)))


def _registered_by_hermes(grant: HermesGrant, issuer: str) -> RegisteredClient | None:
    client = grant.client
    if not client.get("client_id"):
        return None
    secret = client.get("client_secret") or None
    method = client.get("token_endpoint_auth_method") or "client_secret_post"
    return RegisteredClient(
        kind="dynamic",
        issuer=issuer,
        client_id=client["client_id"],
        client_secret=secret,
        token_endpoint_auth_method=method if secret else "none",
    )


class SignedIn(httpx2.Auth):
    """Signs requests with our login, or else with an access token that Hermes lends."""

    def __init__(
        self,
        client: OAuthClient,
        lent: Callable[[], httpx2.Auth | None],
        on_challenge: Callable[[Challenge], None],
    ) -> None:
        self._client = client
        self._lent = lent
        self._on_challenge = on_challenge

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        store = self._client.store
        flow = (self._lent() or self._client.auth()).async_auth_flow(request)
        try:
            async with contextlib.aclosing(flow):
                request = await anext(flow)
                while True:
                    reads = store.reads
                    response = yield request
                    if response.status_code == 401:
                        with contextlib.suppress(PanelError, OSError):  # The refresh reports it.
                            await store.reload(unless_since=reads)
                    request = await flow.asend(response)
        except StopAsyncIteration:
            return
        except AuthorizationRequiredError as error:
            if error.challenge:
                self._on_challenge(error.challenge)
            raise
