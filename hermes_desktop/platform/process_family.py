"""One server's process and all its descendants, tied to our own life."""

import asyncio
import contextlib
import logging
import os
import sys
from collections.abc import Callable

from hermes_desktop.platform import process_tree
from hermes_desktop.platform.processes import creation_flags

Watch = Callable[[int, process_tree.Sessions], None]
"""Tells the reaper which sessions belong to the server whose stderr has this inode."""

if sys.platform == "win32":
    import psutil

    from hermes_desktop.platform.windows.jobs import Job

    START_FLAGS = creation_flags() | 0x4  # CREATE_SUSPENDED
    """A server waits until it is in its job, or its first children would be outside."""

    class ProcessFamily:
        def __init__(self, process: asyncio.SubprocessTransport, watch: Watch) -> None:
            self._job = Job()
            with contextlib.suppress(psutil.Error):  # A start that is cancelled ends it.
                server = psutil.Process(process.get_pid())
                try:
                    self._job.add(server.pid)
                except OSError as error:
                    logging.getLogger(__name__).warning("A server runs outside a job: %s", error)
                server.resume()

        async def count(self) -> None:
            """The job knows its members."""

        async def end(self) -> None:
            await asyncio.to_thread(self._job.end)

else:
    START_FLAGS = 0

    class ProcessFamily:
        def __init__(self, process: asyncio.SubprocessTransport, watch: Watch) -> None:
            stderr = process.get_pipe_transport(2)
            assert stderr is not None
            # A server that has exited already may have had its pipe closed.
            pipe = stderr.get_extra_info("pipe")
            self._inode = -process.get_pid() if pipe.closed else os.fstat(pipe.fileno()).st_ino
            self._watch = watch
            self._sessions = process_tree.session_led_by(process.get_pid())
            watch(self._inode, self._sessions)

        async def count(self) -> None:
            """Note descendants that have left the server's session, while they can be traced."""
            try:
                found = await asyncio.to_thread(process_tree.census, self._sessions, self._inode)
            except OSError:  # Out of descriptors. What is known stays.
                return
            if found and found != self._sessions:
                self._sessions = found
                self._watch(self._inode, found)

        async def end(self) -> None:
            await asyncio.to_thread(process_tree.end, {self._inode: self._sessions})
            self._watch(self._inode, {})
