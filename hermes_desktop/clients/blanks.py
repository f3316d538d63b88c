"""Values that a draft still lacks: marking them, and filling them in.

A required blank stands in its value as `${LABEL}`, perhaps beside other text such as `Bearer `.
Left unfilled, that is an unset variable, which stops the server with a clear message.
An optional blank has no value at its path.
"""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hermes_desktop.model.drafts import Blank, Draft, SettingPath

_SECRET = re.compile(r"(?i)token|secret|passw|credential|authorization|(key|pat)(?![a-z])")
_FILLER = re.compile(r"^(?:(?:YOUR|INSERT|ENTER|MY)_)+|_(?:GOES_)?HERE$")


def variable_name(server: str, hint: str) -> str:
    """Prefixed, so that `<path>` does not read PATH, nor a stranger's name one of your keys."""
    return f"MCP_{_upper(server) or 'SERVER'}_{_FILLER.sub('', _upper(hint)) or 'VALUE'}"


def looks_secret(*names: object) -> bool:
    return any(_SECRET.search(str(name)) for name in names)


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


def _upper(text: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", text.upper()).strip("_")
