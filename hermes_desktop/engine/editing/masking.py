"""Settings as a front end gets them, with `[REDACTED]` for each secret, and the way back."""

import copy
import uuid
from dataclasses import replace
from typing import Any

from hermes_desktop.config.read.plaintext import find_plaintext, without_secrets
from hermes_desktop.model.drafts import Draft, SettingPath, strings, value_at
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.vault.redaction import MASK


class Originals:
    """The drafts that one front end was shown masked. They are in no file of ours yet."""

    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}

    def keep(self, draft: Draft) -> Draft:
        ticket = uuid.uuid4().hex
        self._drafts[ticket] = draft
        return replace(draft, settings=masked(draft.name, draft.settings), original=ticket)

    def restore(self, draft: Draft) -> Draft:
        if not draft.original:
            return draft
        # One that was lost with an earlier connection has nothing to fill the masks with.
        kept = self._drafts.get(draft.original, Draft(draft.name, {}))
        settings = unmasked(draft.settings, kept.name, kept.settings)
        return replace(draft, settings=settings, original="")


def secret_paths(draft: Draft) -> tuple[SettingPath, ...]:
    """The values that belong in the keyring."""
    found = [each.path for each in find_plaintext(draft.name, draft.settings)]
    return tuple(dict.fromkeys((*draft.to_vault, *found, *_masked_paths(draft.settings))))


def masked(server: str, settings: Json) -> Json:
    hidden, found = copy.deepcopy(settings), find_plaintext(server, settings)
    masks = {secret.value: MASK for secret in found}
    for path in {secret.path for secret in found}:
        here = [secret for secret in found if secret.path == path]
        put(hidden, path, without_secrets(value_at(settings, path), here, masks))
    return hidden


def unmasked(settings: Json, server: str, raw: Json) -> Json:
    """`settings` with the secrets of `raw`, in each masked value that was left as it was."""
    hidden = masked(server, raw)
    originals = {
        path: (value_at(hidden, path), value_at(raw, path)) for path in _masked_paths(hidden)
    }
    settings = copy.deepcopy(settings)
    for path in _masked_paths(settings):
        typed = value_at(settings, path)
        # An argument may have moved up or down its list; then it is known by its text alone.
        same = [p for p, (shown, _) in originals.items() if (shown, p[0]) == (typed, path[0])]
        if path in same and (
            isinstance(path[-1], str) or _siblings(settings, path) == _siblings(hidden, path)
        ):
            same = [path]
        if len(same) != 1:
            advice = "Type the whole value again, with the secret in it."
            place = ".".join(map(str, path))
            raise PanelError(say("{place} still holds a masked secret", advice, place=place))
        put(settings, path, originals[same[0]][1])
    return settings


def _masked_paths(settings: Json) -> list[SettingPath]:
    return [path for path, text in strings(settings) if MASK in text]


def _siblings(settings: Json, path: SettingPath) -> Any:
    return value_at(settings, path[:-1])


def put(settings: Json, path: SettingPath, value: str) -> None:
    _siblings(settings, path)[path[-1]] = value
