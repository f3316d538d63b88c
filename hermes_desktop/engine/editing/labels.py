"""What an edit of some keys is called, where Undo names it."""

from collections.abc import Sequence

from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.messages import Message, say


def setting_label(owner: Owner, paths: Sequence[str]) -> Message:
    """The value `setting` is a key's title, which the window translates."""
    from hermes_desktop.model.keys.lookup import keys_of  # Late, since most runs edit nothing.

    keys, name = keys_of(owner), owner.agent or owner.server
    if len(paths) != 1 or paths[0] not in keys:
        return say("Change the settings of {name}", name=name) if name else say("Change settings")
    setting = keys[paths[0]].words.title
    if name:
        return say('Set "{setting}" for {name}', setting=setting, name=name)
    return say('Set "{setting}"', setting=setting)
