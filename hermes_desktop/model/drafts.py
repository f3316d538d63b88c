"""Servers that are not in the config yet: typed, pasted, imported or found in a catalogue."""

import functools
import operator
from dataclasses import dataclass, field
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
