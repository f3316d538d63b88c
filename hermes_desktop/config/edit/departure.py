"""What an unrouted config needs, to be Hermes' alone again."""

from collections.abc import Mapping
from contextlib import suppress

from hermes_desktop.config.edit import edits
from hermes_desktop.config.read.reader import parse
from hermes_desktop.config.read.server_places import places
from hermes_desktop.config.read.variables import expand_text, references, text_references
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.document import load
from hermes_desktop.model.drafts import strings
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import Config


def secret_users(config: Config) -> dict[str, tuple[str, ...]]:
    """The keys that each server refers to, if Hermes reads its entry."""
    entries = () if config.list_form else config.servers.values()
    return {each.name: keys for each in entries if (keys := references(each.launch).secrets)}


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """`variables` has the reference to put in place of each key's."""
    for name in secret_users(parse(text)) if variables else ():
        for path, typed in strings(edits.raw_settings(text, name)):
            if variables.keys() & text_references(typed).secrets:
                # What cannot be changed still refers to the keyring, and is reported for that.
                with suppress(PanelError):
                    text = edits.set_setting(text, name, path, expand_text(typed, {}, variables))
    return text


def with_auto_reload(text: str) -> str:
    if parse(text).hermes_auto_reloads:
        return text
    return splice.prune(text, ("mcp", "auto_reload_on_config_change"), 0)


def without_our_keys(text: str) -> str:
    """The choice of vault stays while a server refers to a secret in it.

    So does `file`, without which its secrets could not be read, and `memory`, without which the
    next secret would be stored for good.
    """
    root, config = load(text).root, parse(text)
    paths = [(*each.path, "desktop") for each in places(root).values() if each.node.own("desktop")]
    section = root.find("mcp", "desktop")
    if section and (secret_users(config) or config.preferences.vault != "keyring"):
        paths += [("mcp", "desktop", key) for key in section.members() if key != "vault"]
    elif section:
        paths.append(("mcp", "desktop"))
    for path in paths:
        with suppress(PanelError):  # One that an anchor shares can stay: Hermes ignores it.
            text = splice.prune(text, path, 0 if path[:2] == ("mcp", "desktop") else len(path) - 1)
    return text
