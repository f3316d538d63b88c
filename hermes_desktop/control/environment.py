"""Which of a client's variables reach the service. Standard library only: the relay uses this."""

import os
import re

from hermes_desktop.network.variables import NETWORK_VARIABLES, is_network_variable
from hermes_desktop.platform.environment import WINDOWS_VARIABLES

ASK_FOR_VARIABLES = "hermes-desktop/variables"
"""The service's request for the variables, named in `names`, that the config refers to."""
_OF_THE_SESSION = (
    r"(?i)PATH|HOME|USER|LOGNAME|LANG|LC_ALL|TERM|SHELL|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS"
    rf"|(WAYLAND_)?DISPLAY|{NETWORK_VARIABLES}|OSV_ENDPOINT|PYTHON\w+"
)


def session_variables() -> dict[str, str]:
    """Those that say where programs, the keyring and the network are. Any other may be a secret."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in WINDOWS_VARIABLES or re.fullmatch(_OF_THE_SESSION, name)
    }


def surroundings() -> dict[str, str]:
    """What decides which program a command means, and how an address is reached."""
    return {
        name: value
        for name, value in os.environ.items()
        if value and (name == "PATH" or is_network_variable(name))
    }


def named_variables(names: list[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
