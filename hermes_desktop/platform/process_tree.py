"""Finding and ending everything that a server started, on POSIX.

A server leads a session of its own, which keeps its children findable after it has exited.
Children that start sessions in turn, as browsers do, are found by a census while it lives,
and on Linux afterwards too, if they still hold its stderr.
"""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Mapping

import psutil

Sessions = dict[int, float]
"""Session id to its leader's start time, which tells a reused id from ours."""

_GRACE_SECONDS = 2
_SWEEPS = 3


def session_led_by(pid: int) -> Sessions:
    try:
        return {pid: psutil.Process(pid).create_time()}
    except psutil.Error:
        return {pid: 0.0}
    except OSError:  # We are out of descriptors. This is asked first just after the start.
        return {pid: time.time()}


def census(sessions: Sessions, stderr_inode: int) -> Sessions:
    """`sessions`, less the empty ones, plus those of their descendants. Raises OSError."""
    found: Sessions = {}
    members = _members(_writing_to(stderr_inode) | sessions)
    pids = {member.pid for member in members}
    for member in members:
        with contextlib.suppress(psutil.Error, OSError):
            family = [] if member.ppid() in pids else member.children(recursive=True)
            for process in (member, *family):
                if (session := _session_of(process.pid)) and session not in found:
                    found[session] = sessions.get(session) or session_led_by(session)[session]
    return found


def end(servers: Mapping[int, Sessions]) -> None:
    """End the families of these servers, each given by its stderr's inode. Blocks."""
    try:
        for _ in range(_SWEEPS):  # A process may start another on its way out.
            servers = {inode: census(sessions, inode) for inode, sessions in servers.items()}
            if not any(servers.values()):
                return
            _ask_then_kill({key: each[key] for each in servers.values() for key in each})
    except OSError:  # Looking takes a descriptor, and none is left. Signalling takes none.
        for sessions in servers.values():
            _kill_leading_groups(sessions)


def _kill_leading_groups(sessions: Sessions) -> None:
    if sys.platform != "win32":
        for session in sessions:
            with contextlib.suppress(OSError):
                os.killpg(session, signal.SIGKILL)


def _ask_then_kill(sessions: Sessions) -> None:
    for member in _members(sessions):
        with contextlib.suppress(psutil.Error):
            member.terminate()
    patience = time.monotonic() + _GRACE_SECONDS
    while (members := _members(sessions)) and time.monotonic() < patience + _GRACE_SECONDS:
        if time.monotonic() > patience:
            for member in members:
                with contextlib.suppress(psutil.Error):
                    member.kill()
        time.sleep(0.02)


def _writing_to(inode: int) -> Sessions:
    found: Sessions = {}
    for pid in psutil.pids() if sys.platform == "linux" else ():
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/{pid}/fd/2") == f"pipe:[{inode}]" and (
                session := _session_of(pid)
            ):
                found |= session_led_by(session)
    return found


def _members(sessions: Sessions) -> list[psutil.Process]:
    ours = {
        session
        for session, started in sessions.items()
        # Start times are derived from the boot time, which drifts a little.
        if not (now := session_led_by(session)[session]) or abs(now - started) < 2
    }
    members = []
    for pid in psutil.pids() if ours else ():
        if _session_of(pid) in ours:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
    return members


def _session_of(pid: int) -> int | None:
    if sys.platform != "win32" and pid:
        with contextlib.suppress(OSError):
            return os.getsid(pid)
    return None
