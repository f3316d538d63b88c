"""One server's process and all its descendants, tied to our own life."""

import asyncio
import os
import sys
from collections.abc import Callable

from hermes_desktop.platform import process_tree

Watch = Callable[[int, process_tree.Sessions], None]
"""Tells the reaper which sessions belong to the server whose stderr has this inode."""

if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    class ProcessFamily:
        """A job object, which Windows empties when its last handle closes."""

        def __init__(self, process: asyncio.SubprocessTransport, watch: Watch) -> None:
            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            flag = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            limits["BasicLimitInformation"]["LimitFlags"] |= flag
            win32job.SetInformationJobObject(self._job, kind, limits)
            rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            win32job.AssignProcessToJobObject(
                self._job, win32api.OpenProcess(rights, False, process.get_pid())
            )

        async def count(self) -> None:
            """The job knows its members."""

        async def end(self) -> None:
            win32job.TerminateJobObject(self._job, 1)
            self._job.Close()

else:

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
            found = await asyncio.to_thread(process_tree.census, self._sessions, self._inode)
            if found and found != self._sessions:
                self._sessions = found
                self._watch(self._inode, found)

        async def end(self) -> None:
            await asyncio.to_thread(process_tree.end, {self._inode: self._sessions})
            self._watch(self._inode, {})
