"""An agent's own PATH, proxies and certificates, where the panel's would not do."""

import functools
import os
import shutil
from collections.abc import Mapping

from hermes_desktop.model.settings import Launch, Transport
from hermes_desktop.network.variables import is_network_variable
from hermes_desktop.platform.environment import merged


def needed_from(
    launch: Launch, agent: Mapping[str, str], panel: Mapping[str, str]
) -> dict[str, str]:
    """Empty if the agent can share the panel's connection."""
    if launch.transport is not Transport.STDIO:
        theirs = _network(agent)
        return {} if theirs == _network(panel) else theirs
    found = _program(launch.command, agent.get("PATH", ""))
    same = (
        not found
        or "PATH" in merged(launch.env)
        or found == _program(launch.command, panel.get("PATH", ""))
    )
    return {} if same else {"PATH": agent["PATH"]}


def within_surroundings(environ: Mapping[str, str], own: Mapping[str, str]) -> Mapping[str, str]:
    """Network settings are taken as a whole, since one of the panel's could beat the agent's."""
    replaced = _network(environ) if _network(own) else {}
    return merged({name: value for name, value in environ.items() if name not in replaced}, own)


def _network(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: environ[name] for name in sorted(filter(is_network_variable, environ))}


@functools.lru_cache(maxsize=256)
def _program(command: str, path: str) -> str:
    """The folder is resolved and the file is not: a virtual environment's Python is a link."""
    found = None if os.path.dirname(command) else shutil.which(command, path=path)
    return os.path.realpath(os.path.dirname(found)) if found else ""
