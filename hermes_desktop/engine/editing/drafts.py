"""Saving servers that come from a form, a snippet or another app."""

import asyncio
import copy
import functools
import re
from collections.abc import Sequence
from dataclasses import replace

from hermes_desktop.config.edit import edits, routing
from hermes_desktop.config.read.plaintext import (
    PlaintextSecret,
    find_plaintext,
    plaintext_in,
    without_secrets,
)
from hermes_desktop.config.read.reader import parse, parse_entry
from hermes_desktop.config.read.variables import has_reference
from hermes_desktop.engine.editing import endless
from hermes_desktop.engine.editing.duplicating import copied_settings, left_behind
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.editing.masking import masked, put, unmasked
from hermes_desktop.engine.editing.renaming import renamed
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.guard.locks import Locks
from hermes_desktop.guard.pins import Pins
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft, SettingPath, value_at
from hermes_desktop.model.home import Home
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import Config, ServerEntry
from hermes_desktop.model.views import EditResult
from hermes_desktop.platform.program import own_command
from hermes_desktop.vault.redaction import MASK, Redactor

_NARROWING = ("read_only", "reads", "writes")


class Drafts:
    def __init__(
        self,
        home: Home,
        fleet: Fleet,
        editor: Editor,
        secrets: Secrets,
        pins: Pins,
        locks: Locks,
        redact: Redactor,
    ) -> None:
        self._home = home
        self._fleet = fleet
        self._editor = editor
        self._secrets = secrets
        self._pins = pins
        self._locks = locks
        self._redact = redact

    async def settings(self, server: str) -> Json:
        return masked(server, endless.as_text(await self._raw(server)))

    async def entry(self, draft: Draft, replacing: str | None) -> ServerEntry:
        """The draft as an entry that can be tried. Its secrets are masked from now on."""
        settings = await self._unmasked(draft, replacing)
        options = settings.get("desktop")
        options = options if isinstance(options, dict) else {}
        kept = {key: value for key, value in options.items() if value is not None or not replacing}
        entry = parse_entry(draft.name, settings | ({"desktop": kept} if options else {}))
        if replacing:  # A form holds only the options that it changes, and never the lock.
            saved = self._fleet.server(replacing).entry
            record = self._locks.record(replacing)
            lock = saved.lock if record is None or record.fits(entry) else None
            sandbox = entry.sandbox if "sandbox" in options else entry.sandbox or saved.sandbox
            untouched = {key: getattr(saved, key) for key in _NARROWING if key not in options}
            entry = replace(entry, sandbox=sandbox, lock=lock, **untouched)
        for secret in plaintext_in(entry):
            self._redact.learn(secret.value)
        for path in draft.to_vault:
            self._redact.learn(str(value_at(settings, path)))
        return entry

    async def save(
        self, drafts: Sequence[Draft], replacing: str | None, preview: bool
    ) -> EditResult:
        if replacing and len(drafts) != 1:
            raise PanelError(say("One server can be replaced by one only"))
        secrets: dict[str, str] = {}
        ready = [
            replace(
                draft,
                settings=await self._vaulted(
                    draft, await self._unmasked(draft, replacing), secrets
                ),
            )
            for draft in drafts
        ]
        edit = functools.partial(self._saved, ready, replacing)
        names = ", ".join(draft.name for draft in drafts)
        label = (
            say("Edit {server}", server=names) if replacing else say("Add {server}", server=names)
        )
        if replacing and replacing != names:
            label = say("Rename {server} to {name}", server=replacing, name=names)
        notes = [note for draft in drafts for note in draft.notes]
        routed = bool(replacing and self._fleet.server(replacing).routed)
        if secrets and not routed:
            title = "Hermes cannot read the keyring, so this also routes {servers}"
            with_secrets = ", ".join(draft.name for draft in drafts if draft.to_vault)
            notes.append(say(title, code=Code.ROUTE, servers=with_secrets))
        if confined := ", ".join(
            draft.name for draft in drafts if draft.is_confined and not routed
        ):
            title = "Hermes knows nothing of the sandbox, so this also routes {servers}"
            notes.append(say(title, code=Code.ROUTE, servers=confined))
        planned = await self._editor.apply(edit, label, preview=True, notes=notes)
        if preview:
            return planned
        for key, value in secrets.items():
            await self._secrets.set(key, value)
        # Pins are copied, not moved: `undo` brings the old name back.
        if replacing and replacing != names and (pinned := self._pins.pinned(replacing)):
            await asyncio.to_thread(self._pins.approve, names, pinned)
        with renamed(self._home, self._locks, replacing, names):
            return await self._editor.apply(edit, label, notes=notes)

    async def duplicate(self, server: str, name: str, config: Config, preview: bool) -> EditResult:
        found, text = self._fleet.server(server), await self._editor.text()
        settings = await asyncio.to_thread(copied_settings, text, found, config)
        twin = Draft(name, settings, left_behind(found, name, config))
        return await self.save([twin], None, preview)

    def _saved(self, drafts: Sequence[Draft], replacing: str | None, text: str) -> str:
        for draft in drafts:
            if replacing is None:
                text = edits.add_server(text, draft.name, draft.settings)
                text = routing.route_if_chosen(text, draft.name, own_command(), self._home)
            else:
                text = edits.replace_settings(text, replacing, draft.settings)
                if draft.name != replacing:
                    text = edits.rename_server(text, replacing, draft.name)
            needs_us = "${keyring:" in str(draft.settings) or draft.is_confined
            if needs_us and not parse(text).list_form:
                text = routing.route(text, draft.name, own_command(), self._home)
        return text

    async def _raw(self, server: str) -> Json:
        self._fleet.server(server)
        return await asyncio.to_thread(edits.raw_settings, await self._editor.text(), server)

    async def _unmasked(self, draft: Draft, replacing: str | None) -> Json:
        if MASK not in str(draft.settings) and not endless.is_in(draft.settings):
            return draft.settings
        raw = await self._raw(replacing) if replacing else {}
        settings = endless.as_numbers(draft.settings, Owner("server"), raw)
        return unmasked(settings, replacing or "", raw)

    async def _vaulted(self, draft: Draft, settings: Json, secrets: dict[str, str]) -> Json:
        """`settings` with references in place of the chosen values, which go into `secrets`."""
        found, settings = find_plaintext(draft.name, settings), copy.deepcopy(settings)
        for path in dict.fromkeys(draft.to_vault):
            text = str(value_at(settings, path))
            # In "Bearer TOKEN" or a URL, only the credential is a secret.
            parts = [each for each in found if each.path == path]
            if not parts and text and not has_reference(text):
                parts = [PlaintextSecret(path, f"{draft.name}/{_label(path)}", text, 0)]
            references: dict[str, str] = {}
            for part in parts:
                if part.value in references:
                    continue
                self._redact.learn(part.value)
                key = await self._secrets.free_key(part.key, part.value, secrets)
                secrets[key] = part.value
                references[part.value] = f"${{keyring:{key}}}"
            put(settings, path, without_secrets(text, parts, references))
        return settings


def _label(path: SettingPath) -> str:
    steps = path[-2:] if isinstance(path[-1], int) else path[-1:]
    return re.sub(r"[^\w.-]", "_", "_".join(map(str, steps)))
