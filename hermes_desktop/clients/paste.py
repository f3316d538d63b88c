"""Making drafts of whatever was copied from a README."""

import os
from collections.abc import Mapping
from dataclasses import replace

from hermes_desktop.clients import pasted_config
from hermes_desktop.clients.find_servers import find_servers
from hermes_desktop.clients.pasted_command import read_commands
from hermes_desktop.clients.placeholders import Origin
from hermes_desktop.model.drafts import Draft
from hermes_desktop.model.messages import Message, PanelError, say

_LONGEST = 1_000_000


def read_pasted(text: str, environ: Mapping[str, str] | None = None) -> list[Draft]:
    """At least one draft, or `PanelError`. The first draft's notes name what was skipped."""
    if len(text) > _LONGEST:
        raise PanelError(say("That is too much text", "Paste only the server's settings."))
    origin = Origin(environ=os.environ if environ is None else environ)
    drafts: dict[str, Draft] = {}
    notes: list[Message] = []
    for block in pasted_config.blocks(text):
        try:
            if pasted_config.syntax_of(block):
                found = find_servers(pasted_config.parse_snippet(block), origin, loose=True)
            else:
                found = read_commands(pasted_config.straightened(block), origin)
        except PanelError as error:
            notes.append(error.message)
            continue
        notes += found.notes
        for draft in found.drafts:
            if drafts.setdefault(draft.name, draft).settings != draft.settings:
                title = "{name} is described in more than one way, and the first was taken"
                notes.append(say(title, name=draft.name))
    if not drafts:
        advice = "Paste a server's JSON, YAML or TOML, its command line, or its URL."
        raise PanelError(notes[0] if notes else say("No server was found in that text", advice))
    first, *others = drafts.values()
    return [replace(first, notes=(*first.notes, *notes)), *others]
