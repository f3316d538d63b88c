"""A tiny process that ends our servers if we die, even by SIGKILL.

It reads which sessions to watch from a pipe. The pipe closes when we end, for whatever reason.
"""

import contextlib
import json
import subprocess
import sys

from hermes_desktop.platform.helper_process import start_helper


class Reaper:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._watched: dict[int, dict[int, float]] = {}

    def watch(self, stderr_inode: int, sessions: dict[int, float]) -> None:
        """Replace what is watched for the server with this stderr; empty `sessions` forget it."""
        self._watched[stderr_inode] = sessions
        news = {stderr_inode: sessions}
        if not sessions:
            del self._watched[stderr_inode]
        if self._process is None or self._process.poll() is not None:
            if not self._watched:
                return
            self._process = start_helper("_reaper")
            news = self._watched
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(news).encode() + b"\n")

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None


def reap_when_orphaned() -> int:
    watched: dict[str, dict[str, float]] = {}
    for line in sys.stdin.buffer:
        with contextlib.suppress(ValueError):
            watched.update(json.loads(line))
        watched = {server: sessions for server, sessions in watched.items() if sessions}
    if watched:
        from hermes_desktop.platform import process_tree

        process_tree.end(
            {
                int(inode): {int(session): started for session, started in sessions.items()}
                for inode, sessions in watched.items()
            }
        )
    return 0
