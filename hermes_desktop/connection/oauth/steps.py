"""The SDK's steps of a sign-in, bent only as far as a provider's habits or the entry ask."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import httpx2
from mcp.client.oauth import (
    AuthorizationFailedError,
    Discovery,
    OAuthError,
    OAuthSteps,
    PendingAuthorization,
    RegisteredClient,
    StepContext,
    Tokens,
)

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.oauth import issuers
from hermes_desktop.connection.oauth.habits import habits_of
from hermes_desktop.model.settings import OAuthSettings

SECRET_WANTED = "secret_wanted"
"""The reason of a refused exchange for a client that was given a secret and told to send none."""


class Steps(OAuthSteps):
    def __init__(self, settings: OAuthSettings) -> None:
        self._settings = settings
        self._published: dict[str, str] = {}

    def published_name(self, issuer: str) -> str:
        """What a provider that was discovered here calls itself."""
        return self._published.get(issuer, issuer)

    async def discover(self, ctx: StepContext, /) -> Discovery:
        try:
            return await super().discover(ctx)
        except OAuthError as error:
            names = sdk_compat.mismatched_issuers(error)
            if not (names and (discovery := await self._discover_renamed(ctx, *names))):
                raise
            return discovery

    async def _discover_renamed(
        self, ctx: StepContext, listed: str, published: str
    ) -> Discovery | None:
        configured = bool(self._settings.issuer) and issuers.same_issuer(
            self._settings.issuer, published
        )
        if not (configured or issuers.is_origin_of(listed, published)):
            return None
        discovery = await super().discover(_with(ctx, skip_issuer_metadata_validation=True))
        provider, new_client = discovery.authorization_server, ctx.http_client_factory
        if provider.issuer == listed and (
            configured
            or await issuers.vouched_by_origin(provider, new_client or httpx2.AsyncClient)
        ):
            self._published[listed] = published
            return discovery
        return None

    async def select_scopes(self, ctx: StepContext, discovery: Discovery, /) -> list[str]:
        usual = habits_of(discovery.authorization_server.issuer).scopes
        return await super().select_scopes(ctx, discovery) or list(usual)

    async def get_client(
        self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /
    ) -> RegisteredClient:
        method = (
            self._settings.token_endpoint_auth_method
            or habits_of(discovery.authorization_server.issuer).auth_method
        )
        wishes = {
            "token_endpoint_auth_method": method,
            "application_type": self._settings.application_type,
        }
        ctx = _with(ctx, registration_params={key: each for key, each in wishes.items() if each})
        # A provider that has forgotten a client tells only the browser, so each login registers.
        client = await super().get_client(replace(ctx, reusable_client=None), discovery, scopes)
        if method and _withholds_secret(client):
            return client.model_copy(update={"token_endpoint_auth_method": method})
        return client

    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        provider = discovery.authorization_server
        habits = habits_of(provider.issuer)
        ctx = _with(
            ctx,
            assume_pkce_support=self._settings.assume_pkce or habits.assume_pkce,
            authorization_params=habits.authorization_params,
        )
        if self._settings.allow_missing_iss or habits.omits_iss:
            # An `iss` that does come is still compared.
            silent = {"authorization_response_iss_parameter_supported": False}
            update = {"authorization_server": provider.model_copy(update=silent)}
            discovery = discovery.model_copy(update=update)
        return await super().start_authorization(ctx, discovery, client, scopes, **params)

    async def finish_authorization(
        self,
        ctx: StepContext,
        pending: PendingAuthorization,
        callback_url: str,
        /,
        **params: str | None,
    ) -> Tokens:
        listed = pending.discovery.authorization_server.issuer
        url = issuers.with_listed_issuer(callback_url, listed, self.published_name(listed))
        try:
            return await super().finish_authorization(ctx, pending, url, **params)
        except AuthorizationFailedError as error:
            if error.response is not None and _withholds_secret(pending.client):
                error.reason = SECRET_WANTED
            raise


def _with(ctx: StepContext, **settings: Any) -> StepContext:
    return replace(ctx, settings=replace(ctx.settings, **settings))


def _withholds_secret(client: RegisteredClient) -> bool:
    given = client.kind == "dynamic" and bool(client.client_secret)
    return given and client.token_endpoint_auth_method == "none"
