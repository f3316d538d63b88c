"""What the standard streams are connected to."""

import os
import sys


def has_terminal() -> bool:
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    if sys.platform == "win32":  # Where NUL passes for a terminal too.
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdin.fileno())), ctypes.c_uint32()
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)))
    return True


def output_encoding() -> str | None:
    """None keeps Python's choice. For a pipe, Windows' would be a code page that loses letters."""
    return "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
