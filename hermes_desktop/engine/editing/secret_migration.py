"""Moving plaintext secrets from the config into the vault."""

import asyncio
import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hermes_desktop.config.edit import edits, routing
from hermes_desktop.config.read.plaintext import (
    PlaintextSecret,
    endpoint_plaintext,
    find_plaintext,
    without_secrets,
)
from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import SettingPath, value_at
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command
from hermes_desktop.vault.redaction import Redactor

_Owner = str | None
"""A server's name, or None for the sampling endpoint, which only a move of all includes."""
_ENDPOINT = "mcp.desktop.model"
_SHORTEST_TELLING = 6
"""A shorter value turns up in any text by chance."""


class SecretMigration:
    def __init__(
        self,
        names: Sequence[str] | None,
        *,
        home: Home,
        fleet: Fleet,
        editor: Editor,
        secrets: Secrets,
        redact: Redactor,
    ) -> None:
        self._home = home
        self._redact = redact
        self._editor = editor
        self._secrets = secrets
        self._all = names is None
        self._chosen = fleet.chosen(names)
        self._keys: dict[tuple[_Owner, str], str] = {}
        """The key for each server's each value."""
        self._values: dict[str, str] = {}
        self._result = ""
        self.routes: list[Server] = []
        """The direct servers that the move also routes."""
        self._staying: set[str] = set()
        """The plaintext secrets that the config still holds afterwards."""

    async def run(self, preview: bool) -> EditResult:
        text = await self._editor.text()
        skipped = await self._plan(text)
        if not self._keys:
            return EditResult("", tuple(skipped))
        self._staying = await asyncio.to_thread(_all_values, self._result)
        notes = [*skipped, *await asyncio.to_thread(lambda: list(self._notes(text)))]
        if not preview:
            for key, value in self._values.items():
                await self._secrets.set(key, value)  # This reads each one back.
        label = say("Move secrets to the keyring")
        result = await self._editor.apply(
            self._moved, label, preview=preview, notes=notes, rewrite_backups=self._cleaned
        )
        direct = await asyncio.to_thread(self._direct, text)
        rerouted = [each for each in self._chosen if each.name in direct]
        after = (await asyncio.to_thread(parse, self._result)).servers
        self.routes = [each for each in rerouted if after[each.name].routed]
        return result if preview else self._editor.with_hint(result, rerouted)

    async def _plan(self, text: str) -> list[Message]:
        """Choose the keys. "All" passes over an entry that cannot be changed, and says so."""
        skipped = []
        problems: dict[_Owner, Message | None] = {s.name: s.entry.problem for s in self._chosen}
        for name in (*problems, None) if self._all else problems:
            before = dict(self._keys), dict(self._values)
            found = await asyncio.to_thread(_found, text, name)
            for secret in found:
                self._redact.learn(secret.value)
                if (name, secret.value) not in self._keys:
                    key = await self._secrets.free_key(secret.key, secret.value, self._values)
                    self._keys[name, secret.value] = key
                    self._values[key] = secret.value
            try:
                if found and (problem := problems.get(name)):
                    raise PanelError(problem)
                text = await asyncio.to_thread(self._moved_of, text, name)
            except PanelError as error:
                if not self._all:
                    raise
                self._keys, self._values = before
                title = "The secrets of {server} stay in the config"
                skipped.append(say(title, detail=error.message.text, server=name or _ENDPOINT))
        self._result = text
        return skipped

    def _moved(self, text: str) -> str:
        present = _owners(text)
        for name in dict.fromkeys(name for name, _ in self._keys if name in present):
            text = self._moved_of(text, name)
        return text

    def _moved_of(self, text: str, name: _Owner) -> str:
        before, found = text, _found(text, name)
        new = {
            value: f"${{keyring:{key}}}" for (of, value), key in self._keys.items() if of == name
        }
        for path in dict.fromkeys(secret.path for secret in found):
            here = [secret for secret in found if secret.path == path]
            if all(secret.value in new for secret in here):
                value = without_secrets(_typed(text, name, path), here, new)
                if name is None:
                    text = edits.set_option(text, None, f"model.{path[0]}", value)
                else:
                    text = edits.set_setting(text, name, path, value)
        return text if text == before or name is None else self._routed(text, name)

    def _routed(self, text: str, name: str) -> str:
        try:
            return routing.route(text, name, own_command(), self._home)
        except PanelError as error:
            if error.message.code is not Code.LIST_FORM:  # Hermes does not read such an entry.
                raise
            return text

    def _cleaned(self, backup: str) -> str:
        """Raises, which drops the backup, if it would still hold what the config no longer does."""
        backup = self._moved(backup)
        moved = {name for name, _ in self._keys}
        others = (
            secret.value
            for name in _owners(backup)
            if self._all or name in moved
            for secret in _found(backup, name)
        )
        lingering = (value for value in self._telling() if value in backup)
        if any(value not in self._staying for value in others) or any(
            value not in self._result for value in lingering
        ):
            raise PanelError(say("This backup holds a secret in plain text"))
        return backup

    def _direct(self, text: str) -> list[str]:
        moved = {name for name, _ in self._keys}
        return [
            name for name, each in parse(text).servers.items() if name in moved and not each.routed
        ]

    def _telling(self) -> list[str]:
        return [value for value in self._values.values() if len(value) >= _SHORTEST_TELLING]

    def _notes(self, text: str) -> Iterator[Message]:
        after = parse(self._result).servers
        if routed := [name for name in self._direct(text) if after[name].routed]:
            title = "Hermes cannot read the keyring, so this also routes {servers}"
            yield say(title, servers=", ".join(routed))
        for name in routed:
            yield from routing.routing_notes(after[name])
        yield say(
            "This cannot be undone",
            "Earlier backups lose the plain text too, and those with other secrets are deleted.",
        )
        config, values = self._home.config, self._telling()
        holders = [config] if any(value in self._result for value in values) else []
        holders += [path for path in _copies(config) if _holds(path, values)]
        if holders:
            yield say(
                "A moved secret also stands elsewhere in {files}",
                "Remove it there by hand.",
                files=", ".join(map(str, holders)),
            )


def _owners(text: str) -> tuple[_Owner, ...]:
    return (*parse(text).servers, None)


def _typed(text: str, name: _Owner, path: SettingPath) -> str:
    settings = edits.raw_endpoint(text) if name is None else edits.raw_settings(text, name)
    return str(value_at(settings, path))


def _found(text: str, name: _Owner) -> tuple[PlaintextSecret, ...]:
    if name is None:
        return endpoint_plaintext(edits.raw_endpoint(text))
    return find_plaintext(name, edits.raw_settings(text, name))


def _all_values(text: str) -> set[str]:
    return {secret.value for name in _owners(text) for secret in _found(text, name)}


def _copies(config: Path) -> list[Path]:
    """What editors and Hermes leave beside the config. They are not ours to change."""
    with contextlib.suppress(OSError):
        return [
            path
            for path in sorted(config.parent.iterdir())
            if config.name in path.name and path.is_file() and not os.path.samefile(path, config)
        ]
    return []


def _holds(path: Path, values: Sequence[str]) -> bool:
    with contextlib.suppress(OSError):
        text = path.read_text("utf-8", "replace")
        return any(value in text for value in values)
    return False
