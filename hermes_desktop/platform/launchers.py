"""Windows has no exec, so an installed Python program runs as a chain of up to three processes."""

import sys
from collections.abc import Sequence


def only_launches(parent: Sequence[str], child: Sequence[str]) -> bool:
    """Given their command lines, whether the first process just waits for the second."""
    arguments = list(parent[1:])
    passed_on = list(child[max(1, len(child) - len(arguments)) :])
    return sys.platform == "win32" and arguments == passed_on and len(child) - len(parent) in (0, 1)
