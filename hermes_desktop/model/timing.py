"""Waits that no config key sets, in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    first_backoff: float = 1
    longest_backoff: float = 60
    slow_probe: float = 300
    breaker_pause: float = 60
    discovery: float = 120
    linger: float = 600
    """How long connections, and the service itself, outlast their last client."""
    aftermath: float = 60
    """How long a call waits for a server that is still working on one that was given up."""
    consent: float = 120
    unseen_decline: float = 2
    """A no that Hermes gives sooner than this was shown to nobody."""
    renew_ahead: float = 60
    """How long before a token expires it is renewed in the background."""
    cost_calm: float = 10
    """How long changes of tools are gathered before the context cost is written down."""
    close_reading: float = 20
    """How long a call waits for the encoder to read the passages that it may follow."""
    reader_rest: float = 120
    """How long the encoder's process outlasts its last passage."""
    install_upkeep: float = 3600
    first_listing: float = 8
    """How long an agent waits for the tools of a server that was never listed before."""
