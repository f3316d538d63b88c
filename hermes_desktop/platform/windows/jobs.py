"""Job objects: holding a server's processes together, and starting a process outside any job."""

import contextlib
import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from ctypes import wintypes

assert sys.platform == "win32"

import psutil
import pywintypes
import win32api
import win32con
import win32job
import win32security

from hermes_desktop.platform.windows.errors import as_os_error

_EMPTYING_SECONDS = 5
_PARENT_PROCESS = 0x00020000
_EXTENDED_STARTUP_INFO = 0x00080000
_QUERY_LIMITED_INFORMATION = 0x1000
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


class Job:
    """Windows ends its members when its last handle closes, so also if we are killed."""

    def __init__(self) -> None:
        self._job = win32job.CreateJobObject(None, "")
        kind = win32job.JobObjectExtendedLimitInformation
        limits = win32job.QueryInformationJobObject(self._job, kind)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(self._job, kind, limits)

    def add(self, pid: int) -> None:
        """Raises OSError."""
        with as_os_error():
            rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, pid))

    def end(self) -> None:
        """Blocks until the members are gone, and their files and ports with them."""
        win32job.TerminateJobObject(self._job, 1)
        patience = time.monotonic() + _EMPTYING_SECONDS
        while self._has_members() and time.monotonic() < patience:
            time.sleep(0.02)
        self._job.Close()

    def _has_members(self) -> bool:
        kind = win32job.JobObjectBasicAccountingInformation
        return bool(win32job.QueryInformationJobObject(self._job, kind)["ActiveProcesses"])


def start_outside_jobs(command: list[str]) -> psutil.Process:
    """Start a process that outlives the job that we are in, as far as Windows allows.

    Agents end a server by ending its job, and the MCP SDK's job lets nothing break away. A process
    takes its job from its parent, so in that case one of our ancestors is named as the parent.
    """
    process = _start_suspended(command, None)
    if _is_in_job(process.pid):
        for parent in _foster_parents():
            with contextlib.suppress(OSError):
                process, confined = _start_suspended(command, int(parent)), process
                confined.kill()
                break
    process.resume()
    return process


def _is_in_job(pid: int) -> bool:
    with as_os_error():
        process = win32api.OpenProcess(win32con.PROCESS_QUERY_INFORMATION, False, pid)
        return bool(win32job.IsProcessInJob(process, None))


def _foster_parents() -> Iterator[int]:
    """The farthest first. A child gets its parent's rights, so these must be just ours."""
    ours = _login_session(win32api.GetCurrentProcess())
    rights = win32con.PROCESS_CREATE_PROCESS | _QUERY_LIMITED_INFORMATION
    for ancestor in reversed(psutil.Process(os.getpid()).parents()):
        with contextlib.suppress(pywintypes.error):
            process = win32api.OpenProcess(rights, False, ancestor.pid)
            if _login_session(process) == ours:
                yield process


def _login_session(process: int) -> object:
    """Differs between users, and between one user's elevated and ordinary programs."""
    token = win32security.OpenProcessToken(process, win32security.TOKEN_QUERY)
    statistics = win32security.GetTokenInformation(token, win32security.TokenStatistics)
    return statistics["AuthenticationId"]


class _StartupInfo(ctypes.Structure):
    """STARTUPINFOEXW. `subprocess` has no way to name a parent."""

    _fields_ = (
        ("size", wintypes.DWORD),
        ("texts", wintypes.LPWSTR * 3),
        ("numbers", wintypes.DWORD * 8),
        ("words", wintypes.WORD * 2),
        ("handles", wintypes.HANDLE * 4),
        ("attributes", wintypes.LPVOID),
    )


class _Started(ctypes.Structure):
    """PROCESS_INFORMATION."""

    _fields_ = (("handles", wintypes.HANDLE * 2), ("pid", wintypes.DWORD), ("tid", wintypes.DWORD))


def _start_suspended(command: list[str], parent: int | None) -> psutil.Process:
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    flags |= win32con.CREATE_SUSPENDED | _EXTENDED_STARTUP_INFO
    with _attributes(parent) as attributes:
        startup = _StartupInfo(size=ctypes.sizeof(_StartupInfo), attributes=attributes)
        try:
            return _create(command, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, startup)
        except PermissionError:  # The parent's job forbids that.
            return _create(command, flags, startup)


def _create(command: list[str], flags: int, startup: _StartupInfo) -> psutil.Process:
    line, started = ctypes.create_unicode_buffer(subprocess.list2cmdline(command)), _Started()
    pointers = ctypes.byref(startup), ctypes.byref(started)
    _check(_kernel.CreateProcessW(None, line, None, None, False, flags, None, None, *pointers))
    for handle in started.handles:
        win32api.CloseHandle(handle)
    return psutil.Process(started.pid)


@contextlib.contextmanager
def _attributes(parent: int | None) -> Iterator[int]:
    size, handle = ctypes.c_size_t(), wintypes.HANDLE(parent)
    _kernel.InitializeProcThreadAttributeList(None, 1, 0, ctypes.byref(size))
    attributes = ctypes.create_string_buffer(size.value)
    _check(_kernel.InitializeProcThreadAttributeList(attributes, 1, 0, ctypes.byref(size)))
    try:
        if parent is not None:
            kind, length = ctypes.c_size_t(_PARENT_PROCESS), ctypes.c_size_t(ctypes.sizeof(handle))
            value = ctypes.byref(handle)
            _check(
                _kernel.UpdateProcThreadAttribute(attributes, 0, kind, value, length, None, None)
            )
        yield ctypes.addressof(attributes)
    finally:
        _kernel.DeleteProcThreadAttributeList(attributes)


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
