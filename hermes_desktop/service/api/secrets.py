"""The control API: secrets and logins."""

import contextlib

from hermes_desktop.connection.contracts import RemoteSpec
from hermes_desktop.control.api import Names
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import EditResult, SecretView
from hermes_desktop.service.api.base import ApiArea


class SecretsAndLogins(ApiArea):
    async def secrets(self) -> list[SecretView]:
        return await self._engine.secrets.listing()

    async def set_secret(self, key: str, value: str) -> None:
        await self._engine.secrets.set(key, value)

    async def reveal_secret(self, key: str) -> str:
        value = (await self._engine.secrets.resolve([key]))[key]
        self._engine.reveals.note(key, say("Its value was shown"))
        return value

    async def remove_secret(self, key: str) -> None:
        await self._engine.secrets.remove(key)

    async def migrate_secrets(self, names: Names = None, preview: bool = False) -> EditResult:
        engine = self._engine
        entries = {name: each.entry for name, each in engine.fleet.by_name.items()}
        result = await (migration := engine.new_secret_migration(names)).run(preview)
        routed = [entries.get(each.name, each.entry) for each in migration.routes]
        found = await self._route_notes(migration.routes, routed, preview)
        return EditResult(result.diff, (*found, *result.notes))

    async def unlock_vault(self, passphrase: str | None = None) -> None:
        secrets = self._engine.secrets
        if passphrase is None:
            await secrets.unlock()
            return
        await secrets.unlock_file(passphrase)
        if secrets.kind != "file":
            await self._engine.editor.set_option(None, "vault", "file")

    async def start_login(self, server: str, elsewhere: bool = False) -> str:
        found = self._engine.fleet.server(server)
        return await self._engine.logins.start(found.entry, await self._spec(found), elsewhere)

    async def await_login(self, server: str) -> None:
        await self._engine.logins.under_way(server).wait()

    async def paste_login(self, server: str, url: str) -> None:
        self._engine.logins.under_way(server).paste(url)

    async def logout(self, server: str) -> bool:
        logins = self._engine.logins
        if server not in self._engine.fleet.by_name and logins.has_login(server):
            return await logins.logout(ServerEntry(server), None)  # Its entry has been removed.
        found, spec = self._engine.fleet.server(server), None
        with contextlib.suppress(PanelError):  # A broken entry must not keep tokens stored.
            spec = await self._spec(found)
        return await logins.logout(found.entry, spec)

    async def _spec(self, server: Server) -> RemoteSpec:
        if server.entry.problem:
            raise PanelError(server.entry.problem)
        plan = await self._engine.expansion(server.main.plan())
        return RemoteSpec(plan.launch, plan.environ)
