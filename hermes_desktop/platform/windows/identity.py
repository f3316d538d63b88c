"""Telling a process from a later one with the same id. The relay imports this."""

import ctypes
import sys

assert sys.platform == "win32"

_QUERY_LIMITED_INFORMATION = 0x1000
_STILL_ACTIVE = 259
_kernel = ctypes.WinDLL("kernel32")
_kernel.OpenProcess.restype = ctypes.c_void_p


def start_time(pid: int) -> str | None:
    """None unless it is running."""
    if not (opened := _kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)):
        return None
    process, status = ctypes.c_void_p(opened), ctypes.c_uint32()
    created_and_others = [ctypes.c_uint64() for _ in range(4)]
    _kernel.GetProcessTimes(process, *map(ctypes.byref, created_and_others))
    _kernel.GetExitCodeProcess(process, ctypes.byref(status))
    _kernel.CloseHandle(process)
    return str(created_and_others[0].value) if status.value == _STILL_ACTIVE else None
