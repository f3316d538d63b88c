"""A server's batch: several messages in one JSON array, as revision 2025-03-26 allows."""

import contextlib
import re

from hermes_desktop.model.messages import Json
from hermes_desktop.rpc.json_lines import decode

_START = re.compile(rb"\s*\[\s*\{")


def members(data: bytes | bytearray, *, sliced: bool = False) -> list[Json]:
    """Empty for anything but a batch. Replies come last, since a reply ends an HTTP exchange."""
    if _START.match(data):
        with contextlib.suppress(ValueError):
            listed = decode(data, sliced=sliced)
            found = [each for each in listed if isinstance(each, dict) and "jsonrpc" in each]
            return sorted(found, key=lambda each: "method" not in each)
    return []
