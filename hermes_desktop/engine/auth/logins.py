"""OAuth logins, by server."""

import functools
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from hermes_desktop.connection.contracts import Halt, RemoteSpec
from hermes_desktop.connection.sdk_loading import load_with_sdk
from hermes_desktop.engine.auth.contracts import FindServer, Vaults
from hermes_desktop.engine.auth.hermes_handover import Handover
from hermes_desktop.engine.auth.index import LoginIndex, item_name
from hermes_desktop.model.changes import Changes
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.settings import Config, ServerEntry, Transport
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import LoginView, State
from hermes_desktop.platform.files import file_failure
from hermes_desktop.vault.redaction import Redactor

if TYPE_CHECKING:
    from hermes_desktop.engine.auth.browser_flow import SignIn
    from hermes_desktop.engine.auth.tokens import Tokens

_OVER_HTTP = (Transport.HTTP, Transport.SSE)


class Logins:
    def __init__(
        self,
        home: Home,
        vaults: Vaults,
        find_server: FindServer,
        redact: Redactor,
        changes: Changes,
        renew_ahead: float,
    ) -> None:
        self._home = home
        self._vaults = vaults
        self._find_server = find_server
        self._redact = redact
        self._changes = changes
        self._renew_ahead = renew_ahead
        self._index = LoginIndex(home, vaults, changes)
        self._renewals = Tasks()
        self._logins: dict[str, Tokens] = {}
        self._handovers: dict[str, Handover] = {}
        self._sign_ins: dict[str, SignIn] = {}
        self._challenges: dict[str, Any] = {}
        """What each server last asked for, which the next sign-in asks the provider for."""
        self._tasks = Tasks()
        self._loaded = False

    def view(self, entry: ServerEntry) -> LoginView | None:
        if entry.launch.transport not in _OVER_HTTP:
            return None
        wanted = entry.launch.oauth.required or entry.name in self._challenges
        return self._index.view(entry) or (LoginView() if wanted else None)

    def notice(self, name: str) -> Message | None:
        """Why Hermes' login has not been taken over yet."""
        return self._handovers[name].notice if name in self._handovers else None

    async def auth_for(self, entry: ServerEntry, spec: RemoteSpec) -> Any:
        """The `httpx2.Auth` for a remote server, if any. Raises Halt."""
        try:
            return await self._auth_for(entry, spec)
        except Halt:
            raise
        except PanelError as error:
            raise Halt(error.message) from error
        except OSError as error:
            raise Halt(file_failure(error)) from error

    async def _auth_for(self, entry: ServerEntry, spec: RemoteSpec) -> Any:
        launch, name = spec.launch, entry.name
        if launch.transport not in _OVER_HTTP:
            if launch.oauth.required:
                raise Halt(_not_over_http(name), State.INVALID)
            return None
        await self._load_sdk()
        from hermes_desktop.connection.oauth.anonymous import Anonymous
        from hermes_desktop.connection.oauth.client import SignedIn
        from hermes_desktop.connection.oauth.failures import login_needed

        challenged = functools.partial(self._challenges.__setitem__, name)
        await self._index.reload()
        if launch.oauth.required or self._index.item(name) == item_name(name, launch.url):
            client = await (await self._login(entry, launch.url)).client(spec)
            if handover := self._handovers.get(name):
                await handover.advance(client)
            if client.tokens or (handover and handover.lent()):
                return SignedIn(client, handover.lent if handover else lambda: None, challenged)
        if launch.oauth.required:
            raise login_needed()
        # Any auth object would displace a name and password in the URL.
        return None if urlsplit(launch.url).username else Anonymous(spec, challenged)

    async def start(self, entry: ServerEntry, spec: RemoteSpec, elsewhere: bool = False) -> str:
        """Begin a sign-in, in place of any that is under way. Returns the URL to open."""
        name = entry.name
        if spec.launch.transport not in _OVER_HTTP:
            raise PanelError(_not_over_http(name))
        await self._load_sdk()
        from hermes_desktop.engine.auth.browser_flow import SignIn

        client = await (await self._login(entry, spec.launch.url)).client(spec)
        # Better now than after the user has been to the browser.
        await (await self._vaults.vault()).check()
        earlier = self._sign_ins.get(name)
        sign_in = self._sign_ins[name] = SignIn(name, client, self._challenges.get(name), elsewhere)
        former = self._index.item(name)

        def signed_in() -> None:
            if former and former != client.store.item:
                self._tasks.spawn(self._discard(name, former), "discard login")
            self._changed(name)

        return await sign_in.start(self._tasks, earlier, signed_in)

    def under_way(self, name: str) -> "SignIn":
        if name not in self._sign_ins:
            raise PanelError(say("No sign-in to {server} is under way", "Start one.", server=name))
        return self._sign_ins[name]

    async def logout(self, entry: ServerEntry, spec: RemoteSpec | None) -> bool:
        """Whether the provider confirmed revoking. Without `spec`, it is not asked."""
        name, revoked = entry.name, False
        if sign_in := self._sign_ins.pop(name, None):
            await sign_in.abandon()
        await self._index.reload()
        found = False
        if spec and spec.launch.transport in _OVER_HTTP:
            await self._load_sdk()
            login = await self._login(entry, spec.launch.url)
            client = await login.client(spec)
            if handover := self._handovers.get(name):
                await handover.advance(client)
                if handover.notice:
                    raise PanelError(handover.notice)
            if found := client.tokens is not None:
                revoked = await login.sign_out(client)
        if left := self._index.item(name):
            await self._discard(name, left)
        if not (found or left):
            raise PanelError(say("There is no login for {server}", server=name))
        self._changed(name)
        return revoked

    def has_login(self, name: str) -> bool:
        return self._index.item(name) is not None

    def follow_config(self, config: Config) -> None:
        for name in config.servers.keys() - self._handovers.keys():
            self._handovers[name] = Handover(
                name,
                home=self._home,
                find_server=self._find_server,
                redact=self._redact,
                changes=self._changes,
                tasks=self._tasks,
            )
        for handover in self._handovers.values():
            handover.follow_config(config, vault_lasts=self._vaults.lasting)

    def vault_opened(self) -> None:
        """Tokens that were renewed while it was locked are in memory only."""
        for login in self._logins.values():
            self._tasks.spawn(login.save(), "save login")
        self._retry_handovers()

    def vault_switched(self) -> None:
        for login in self._logins.values():
            login.close()
        self._logins.clear()
        self._retry_handovers()

    async def close(self) -> None:
        await self._tasks.close()
        for login in self._logins.values():
            login.close()
        await self._renewals.wait()  # One that is cut short would lose a rotating token.

    def _retry_handovers(self) -> None:
        for handover in self._handovers.values():
            handover.retry.set()

    async def _login(self, entry: ServerEntry, url: str) -> "Tokens":
        from hermes_desktop.engine.auth.tokens import Tokens

        vault, item = await self._vaults.vault(), item_name(entry.name, url)
        if item not in self._logins:
            self._logins[item] = Tokens(
                entry.name,
                item,
                vault=vault,
                home=self._home,
                index=self._index,
                redact=self._redact,
                find_server=self._find_server,
                renew_ahead=self._renew_ahead,
                renewals=self._renewals,
            )
        self._logins[item].typed_url = entry.launch.url
        return self._logins[item]

    async def _discard(self, name: str, item: str) -> None:
        """Delete a login from when the entry had another URL."""
        await (await self._vaults.vault()).delete(item)
        self._logins.pop(item, None)
        self._index.forget(name, item)

    async def _load_sdk(self) -> None:
        if not self._loaded:
            await load_with_sdk("hermes_desktop.engine.auth.tokens")
            self._loaded = True

    def _changed(self, name: str) -> None:
        self._challenges.pop(name, None)
        if server := self._find_server(name):
            server.restart()


def _not_over_http(name: str) -> Message:
    return say(
        "{server} is not reached over HTTP, so it cannot use OAuth",
        "Give it its credentials in env or headers.",
        code=Code.ENTRY,
        server=name,
    )
