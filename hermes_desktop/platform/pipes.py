"""Telling whether a process that has exited read any of what was sent to it."""

import asyncio
import os
import sys

if sys.platform == "linux":  # Not on first use, when there may be no descriptor to load them with.
    import fcntl
    import termios


class InputWatch:
    """Holds a child's stdin open, so that what it left unread can be counted. Linux only."""

    def __init__(self, stdin: asyncio.WriteTransport) -> None:
        self._copy: int | None = None
        if sys.platform == "linux" and not stdin.is_closing():
            self._copy = os.dup(stdin.get_extra_info("pipe").fileno())

    def unread_bytes(self) -> int:
        """0 also where the system cannot tell, and after `close`."""
        if sys.platform == "linux" and self._copy is not None:
            count = fcntl.ioctl(self._copy, termios.FIONREAD, bytes(4))
            return int.from_bytes(count, sys.byteorder)
        return 0

    def close(self) -> None:
        """The child sees the end of its input only after this."""
        if self._copy is not None:
            os.close(self._copy)
            self._copy = None
