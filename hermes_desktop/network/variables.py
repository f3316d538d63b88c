"""Which environment variables steer HTTP. The relay imports this, so it loads nothing new."""

import re

NETWORK_VARIABLES = r"(?i:(?:HTTPS?|ALL|NO)_PROXY)|SSL_CERT_(?:FILE|DIR)"
"""A pattern for the whole of a name."""


def is_network_variable(name: str) -> bool:
    return re.fullmatch(NETWORK_VARIABLES, name) is not None
