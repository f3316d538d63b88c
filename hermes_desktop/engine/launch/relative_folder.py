"""Where a relative `cwd` starts: at the config's folder, or at the agent's as it does directly."""

import os
from pathlib import Path

from hermes_desktop.model.settings import Launch


def starts_at_agent(launch: Launch, config_folder: Path, agent_folder: str, *, first: bool) -> bool:
    """The start that finds the folder wins, and then the one that finds more of the entry's files.

    `first` says whether the agent's wins a draw.
    """
    cwd = launch.cwd
    if not cwd or not agent_folder or os.path.isabs(cwd) or cwd.startswith(("~", "${")):
        return False
    ours, theirs = (
        os.path.realpath(os.path.join(each, cwd)) for each in (config_folder, agent_folder)
    )
    if ours == theirs or not os.path.isdir(theirs):
        return False
    if not os.path.isdir(ours):
        return True

    def found(folder: str) -> int:
        words = (launch.command, *launch.args)
        return sum(os.path.exists(os.path.join(folder, word)) for word in words)

    return (found(theirs), first) > (found(ours), False)
