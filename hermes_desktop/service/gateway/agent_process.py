"""The network settings of the program behind a relay. Hermes passes none on to its children."""

import contextlib

from hermes_desktop.network.variables import is_network_variable


def network_settings(relay_pid: int) -> dict[str, str]:
    """Empty if the system does not let us see them. Blocks."""
    import psutil

    with contextlib.suppress(psutil.Error, OSError):
        relay = psutil.Process(relay_pid)
        words = relay.cmdline()
        command = set(words[words.index("connect") :]) if "connect" in words else set()
        # A watchdog or a launcher in between has the relay's arguments among its own.
        agent = next((each for each in relay.parents() if not command <= set(each.cmdline())), None)
        environ = agent.environ() if agent else {}
        return {
            name: value for name, value in environ.items() if is_network_variable(name) and value
        }
    return {}
