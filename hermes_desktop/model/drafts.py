"""Servers that are not in the config yet: typed, pasted, imported or found in a catalogue."""

import copy
import functools
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hermes_desktop.model.messages import Json, Message, PanelError, say

SettingPath = tuple[str | int, ...]
"""The way to one value of an entry, such as `("env", "API_KEY")` or `("args", 2)`."""


def value_at(settings: Any, path: SettingPath) -> Any:
    try:
        return functools.reduce(operator.getitem, path, settings)
    except (LookupError, TypeError):
        raise PanelError(say("The entry has no {place}", place=".".join(map(str, path)))) from None


@dataclass(frozen=True)
class Blank:
    """A value that the user must or may supply."""

    path: SettingPath
    label: str
    description: str = ""
    required: bool = True
    secret: bool = False


@dataclass(frozen=True)
class Draft:
    name: str
    settings: Json = field(repr=False)
    """In the shape of an entry of Hermes' config."""
    notes: tuple[Message, ...] = ()
    """Everything that was changed or left out on the way here."""
    blanks: tuple[Blank, ...] = ()
    to_vault: tuple[SettingPath, ...] = ()
    """Values to keep in the keyring. Saving them there also routes the entry."""
    original: str = ""
    """Names the service's own copy, which has the secrets that are masked in `settings`."""

    @property
    def is_confined(self) -> bool:
        options = self.settings.get("desktop")
        return isinstance(options, dict) and bool(options.get("sandbox"))

    @property
    def missing(self) -> list[str]:
        """The labels of the blanks that must be filled in."""
        return list(dict.fromkeys(blank.label for blank in self.blanks if blank.required))


def fill(draft: Draft, answers: Mapping[Blank, str]) -> Draft:
    """Put the answers in, and mark secret ones for the keyring. An empty answer is none."""
    settings, given = copy.deepcopy(draft.settings), [b for b in draft.blanks if answers.get(b)]
    for blank in given:
        holder: Any = settings
        *way, last = blank.path
        for step in way:
            holder = holder.setdefault(step, {})
        old = holder[last] if isinstance(last, int) else holder.get(last, "")
        mark = f"${{{blank.label}}}"
        holder[last] = old.replace(mark, answers[blank]) if mark in old else answers[blank]
    left = tuple(blank for blank in draft.blanks if blank not in given)
    # The keyring takes a whole value, in which a variable would no longer be expanded.
    unfinished: set[SettingPath] = {blank.path for blank in left}
    secret = [blank.path for blank in given if blank.secret and blank.path not in unfinished]
    to_vault = tuple(dict.fromkeys((*draft.to_vault, *secret)))
    return replace(draft, settings=settings, blanks=left, to_vault=to_vault)


def strings(value: Any, path: SettingPath = ()) -> Iterator[tuple[SettingPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings(item, (*path, key))
