"""Showing, checking and setting any key on the list."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hermes_desktop.config.edit import edits, key_values
from hermes_desktop.config.read.entry import Defaults
from hermes_desktop.config.read.plaintext import find_plaintext
from hermes_desktop.config.read.variables import is_reference
from hermes_desktop.engine.editing import endless, remarks
from hermes_desktop.engine.editing.drafts import Drafts
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.editing.labels import setting_label
from hermes_desktop.engine.editing.masking import masked, secret_paths
from hermes_desktop.engine.editing.model_endpoint import EndpointForm
from hermes_desktop.model.drafts import Draft, strings
from hermes_desktop.model.keys.key import Key, Kind
from hermes_desktop.model.keys.lookup import find_key, keys_of
from hermes_desktop.model.keys.owner import NAME, Owner, Remark
from hermes_desktop.model.keys.values import as_edit, get, place_of, unlisted, with_values
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import Config
from hermes_desktop.model.views import EditResult
from hermes_desktop.vault.redaction import MASK

_API_KEY = "mcp.desktop.model.api_key"


class KeyEditor:
    def __init__(
        self,
        editor: Editor,
        drafts: Drafts,
        endpoint: EndpointForm,
        config: Config,
        variables: Mapping[str, str],
    ) -> None:
        self._editor = editor
        self._drafts = drafts
        self._endpoint = endpoint
        self._config = config
        self._variables = variables

    async def values(self, owner: Owner) -> Json:
        settings = masked(owner.server, endless.as_text(await self._typed(owner)))
        hidden: Json = {
            path: MASK
            for path, key in keys_of(owner).items()
            if key.kind is Kind.SECRET and _is_plain(get(settings, path))
        }
        if address := get(settings, remarks.BASE_URL):
            hidden[remarks.BASE_URL] = masked("sampling", {"url": address})["url"]
        return with_values(settings, hidden)

    def check_draft(self, draft: Draft, replacing: str | None) -> list[Remark]:
        settings = endless.as_numbers(draft.settings, Owner("server"), {})
        found = self._on_entry(settings, replacing, vaulted=bool(secret_paths(draft)))
        if draft.name and draft.name != replacing:
            problem = edits.name_problem(draft.name, self._config.servers)
            found += [Remark(NAME, problem, True)] if problem else []
        return found

    async def check(self, owner: Owner, values: Json) -> list[Remark]:
        return self._remarks(owner, _changed(owner, await self._typed(owner), values))

    async def set(self, owner: Owner, values: Json, preview: bool) -> EditResult:
        before = await self._typed(owner)
        after = _changed(owner, before, values)
        # A fault that was there before must not stand in the way of mending another.
        earlier = self._remarks(owner, before)
        new = [each for each in self._remarks(owner, after) if each not in earlier]
        for each in new:
            if each.blocks:
                raise PanelError(each.message)
        if owner.server and not owner.agent:
            result = await self._set_of_server(owner, before, after, preview)
        else:
            result = await self._set_of_others(owner, before, after, preview)
        return replace(result, notes=(*result.notes, *(each.message for each in new)))

    async def _set_of_server(
        self, owner: Owner, before: Json, after: Json, preview: bool
    ) -> EditResult:
        secret = [place_of(key) for key in keys_of(owner).values() if key.kind is Kind.SECRET]
        secret += [each.path for each in find_plaintext(owner.server, after)]
        old = set(strings(before))
        typed_now = {path for path, text in strings(after) if (path, text) not in old}
        texts = dict(strings(after))
        to_vault = tuple(p for p in secret if p in typed_now and _is_plain(texts[p]))
        draft = Draft(owner.server, as_edit(before, after), to_vault=to_vault)
        return await self._drafts.save([draft], owner.server, preview)

    async def _set_of_others(
        self, owner: Owner, before: Json, after: Json, preview: bool
    ) -> EditResult:
        values = {p: get(after, p) for p in keys_of(owner) if get(after, p) != get(before, p)}
        if _is_plain(secret := values.get(_API_KEY)):
            if preview or len(values) > 1:
                raise PanelError(say("The API key is set by itself", "Save the rest first."))
            saved = await self._endpoint.view()
            return await self._endpoint.save(saved.base_url, saved.model, str(secret))
        label = setting_label(owner, list(values))
        return await self._editor.apply(
            lambda text: key_values.set_values(text, owner, values), label, preview=preview
        )

    async def _typed(self, owner: Owner) -> Json:
        return await asyncio.to_thread(key_values.typed_values, await self._editor.text(), owner)

    def _remarks(self, owner: Owner, settings: Json) -> list[Remark]:
        if owner.server and not owner.agent:
            return self._on_entry(settings, owner.server, vaulted=False)
        # The key is checked by nobody, and is about to go to the keyring.
        return remarks.on_others(owner, with_values(settings, {_API_KEY: None}))

    def _on_entry(self, settings: Json, saved_as: str | None, *, vaulted: bool) -> list[Remark]:
        """What Hermes would misread is of no concern if saving leaves the server routed."""
        config, saved = self._config, self._config.servers.get(saved_as or "")
        routed = saved.routed if saved else config.preferences.route_new
        unseen = routed or vaulted or config.list_form or "${keyring:" in str(settings)
        defaults = Defaults(list_form=unseen, hermes=config.hermes, variables=self._variables)
        return remarks.on_entry(settings, defaults)


def _changed(owner: Owner, settings: Json, values: Json) -> Json:
    for path, value in values.items():
        if value is not None or path not in unlisted(settings, keys_of(owner)):
            key, row = find_key(owner, path)
            if row:
                table = get(settings, key.path)
                rows = (table if isinstance(table, dict) else {}) | {row: value}
                path, value = key.path, {n: v for n, v in rows.items() if (n, v) != (row, None)}
                value = value or None
            else:
                _check_choice(key, value)
        settings = with_values(settings, {path: value})
    return endless.as_numbers(settings, owner, {})


def _check_choice(key: Key, value: Any) -> None:
    """The reader would only warn of these, since a file that has one must go on working."""
    if value is None or "${" in str(value):
        return
    if key.kind is Kind.FLAG and not isinstance(value, bool):
        title = "{key} is neither true nor false"
        raise PanelError(say(title, "Write true or false.", key=key.path))
    if key.choices and value not in key.choices:
        title, known = "{key} is not a known one", ", ".join(key.choices)
        raise PanelError(say(title, "Use one of: {known}.", key=key.path, known=known))


def _is_plain(value: Any) -> bool:
    return bool(value) and not is_reference(str(value))
