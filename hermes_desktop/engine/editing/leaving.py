"""Leaving the panel, so that Hermes and the other apps work without this program.

The steps are ordered so that a failure loses nothing: `.env` gains a secret before the config
refers to it there, and the vault keeps its copy. Leaving again finishes what is left.
"""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence

from hermes_desktop.clients import install
from hermes_desktop.clients.own_entries import Removals, still_there
from hermes_desktop.config.edit import departure, edits
from hermes_desktop.config.edit.dotenv_file import DotenvFile
from hermes_desktop.config.edit.file import Edit
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.editing.routing import Router
from hermes_desktop.engine.launch.confinement import private_home
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.settings import Config, Policy, ScreenMode
from hermes_desktop.model.views import Departure, EditResult
from hermes_desktop.platform.files import file_failure


class Leaving:
    def __init__(
        self,
        home: Home,
        config: Config,
        *,
        editor: Editor,
        router: Router,
        secrets: Secrets,
        environ: Mapping[str, str],
        on_reveal: Callable[[str, Message], None],
    ) -> None:
        self._home = home
        self._config = config
        self._editor = editor
        self._router = router
        self._secrets = secrets
        self._environ = environ
        self._on_reveal = on_reveal
        users = departure.secret_users(config)
        self._keys = tuple(dict.fromkeys(key for keys in users.values() for key in keys))
        self._dotenv: DotenvFile | None = None
        self._variables: dict[str, str] = {}
        """The variable that each moved key becomes."""
        self._missing: list[str] = []
        """Those that were to be moved, and are not stored."""
        self._expandable: list[str] = []
        """Hermes expands its config twice, and has no way to escape a reference in a value."""

    async def run(
        self, servers: Sequence[Server], apps: Removals, move_secrets: bool, preview: bool
    ) -> Departure:
        if move_secrets and self._keys:
            await self._plan_secrets()
        routed = [each for each in servers if each.entry.routed]
        # Secrets are spoken of below, for direct servers too.
        unroute, notes = self._router.unrouting(routed, dict.fromkeys(self._keys, ""))
        moved = {key: f"${{{name}}}" for key, name in self._variables.items()}
        logins = self._router.unmarked_logins(routed)

        def edit(text: str) -> str:
            text = departure.with_variables(unroute(text), moved)
            for name in logins:
                text = edits.set_setting(text, name, ("auth",), "oauth")
            return departure.without_our_keys(departure.with_auto_reload(text))

        text, label = await self._editor.text(), say("Leave Hermes Desktop")
        after = await asyncio.to_thread(lambda: parse(edit(text)))
        kept = await asyncio.to_thread(list, _left_in_private_homes(self._home, servers))
        notes = [*kept, *map(_sign_in_again, logins), *self._notes(after), *notes, *apps.notes]
        notes = self._router.released_tools(routed) + notes
        notes += _no_longer_guarded(servers)
        notes += dict.fromkeys(note for plan in apps.plans for note in plan.notes)
        if preview:
            result = await self._editor.apply(
                edit, label, preview=True, notes=[*apps.failures, *notes]
            )
        else:
            result = self._editor.with_hint(await self._write(edit, label, notes), routed)
            await asyncio.to_thread(self._leave_apps, apps)
        diffs = filter(None, [result.diff, *(plan.diff.rstrip("\n") for plan in apps.plans)])
        return Departure(
            EditResult("\n".join(diffs), result.notes), self._keys, str(self._home.dotenv)
        )

    async def _plan_secrets(self) -> None:
        dotenv = await asyncio.to_thread(DotenvFile, self._home.dotenv, self._environ)
        for key in self._keys:
            if (value := await self._secrets.stored(key)) is not None:
                self._variables[key] = dotenv.name_for(key, value)
                self._expandable += [key] if "${" in value else []
            else:
                self._missing.append(key)
        if self._variables:
            await asyncio.to_thread(dotenv.extended)  # So that the preview already refuses.
            self._dotenv = dotenv

    async def _write(self, edit: Edit, label: Message, notes: list[Message]) -> EditResult:
        if self._dotenv:
            await asyncio.to_thread(self._dotenv.write)
        for key in self._variables:
            self._on_reveal(key, say("Its value was written to {path}", path=self._home.dotenv))
        try:
            return await self._editor.apply(edit, label, notes=notes)
        except (PanelError, OSError) as error:
            if not self._dotenv:
                raise
            cause = error.message if isinstance(error, PanelError) else file_failure(error)
            title = "The secrets are in {path}, but the config and the other apps are as they were"
            advice = "Mend this, then leave again to finish."
            raise PanelError(
                say(title, advice, detail=cause.text, path=self._home.dotenv)
            ) from error

    def _leave_apps(self, apps: Removals) -> None:
        failures = list(apps.failures)
        for plan in apps.plans:
            try:
                install.apply(plan, self._home)
            except PanelError as error:
                failures.append(still_there(plan.path, error.message))
        if failures:
            raise PanelError(
                say(
                    "Hermes no longer needs the panel, but another app still does",
                    "Mend this, then leave again to finish.",
                    detail="\n".join(dict.fromkeys(each.text for each in failures)),
                )
            )

    def _notes(self, after: Config) -> Iterator[Message]:
        if self._variables:
            yield say(
                "These secrets go into {path} as plain text: {names}",
                "Only you can read that file. The keyring keeps its copies.",
                path=self._home.dotenv,
                names=", ".join(self._variables.values()),
            )
        if self._expandable:
            yield say(
                "Hermes may take part of these secrets for a variable: {keys}",
                "If a server refuses one, get a secret without a dollar sign.",
                keys=", ".join(self._expandable),
            )
        for name, keys in departure.secret_users(after).items():
            if set(keys).isdisjoint(self._variables) and not self._missing:
                advice = "Leave with the choice to move secrets, or give it their values by hand."
            elif set(keys) <= set(self._missing):
                advice = "They are not stored. Store them first, or give it their values by hand."
            else:
                advice = "Give it their values by hand."
            yield say(
                "{name} will fail, because Hermes cannot read these secrets: {keys}",
                advice,
                name=name,
                keys=", ".join(keys),
            )
        if self._config.policy != Policy():
            yield say("Hermes does not enforce the policy under mcp.security")
        if agents := self._config.agents:
            yield say(
                "The rules for these agents are removed: {names}",
                "Note them down if you may come back.",
                names=", ".join(agents),
            )
        if self._config.preferences.screen_results is ScreenMode.GUARD:
            yield say("Results are no longer screened, so a steered call runs without asking")


def _left_in_private_homes(home: Home, servers: Sequence[Server]) -> Iterator[Message]:
    for server in servers:
        folder = private_home(home, server.name)
        if any(each.is_file() for each in folder.rglob("*")):
            yield say(
                "{name} has files in {folder}, where Hermes will not look for them",
                "They may be all that it remembers. Copy them before you delete that folder.",
                name=server.name,
                folder=folder,
            )


def _sign_in_again(name: str) -> Message:
    title = "Hermes will have to sign in to {name} again"
    return say(title, "Run hermes mcp login {name} afterwards.", name=name)


def _no_longer_guarded(servers: Sequence[Server]) -> list[Message]:
    names = ", ".join(each.name for each in servers if each.entry.lock or each.entry.sandbox)
    title = "These servers will run with no lock and no sandbox: {names}"
    return [say(title, names=names)] if names else []
