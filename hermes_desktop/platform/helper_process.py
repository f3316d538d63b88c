"""Starting a part of this program as a process that reads a pipe until we end."""

import os
import subprocess

from hermes_desktop.platform.processes import creation_flags
from hermes_desktop.platform.program import own_command, own_environment


def start_helper(part: str, *, answers: bool = False, **variables: str) -> subprocess.Popen[bytes]:
    """One that gives no answers holds none of our output open, so it may outlive us unnoticed."""
    return subprocess.Popen(
        [*own_command(), part],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if answers else subprocess.DEVNULL,
        stderr=None if answers else subprocess.DEVNULL,
        env=own_environment({**os.environ, **variables}),
        start_new_session=True,
        creationflags=creation_flags(),
        bufsize=0,
    )
