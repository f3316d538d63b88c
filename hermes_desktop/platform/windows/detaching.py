"""Windows' stand-in for a fork: this program starts a copy of itself that nothing ties to it.

The copy can inherit no handle, so its stderr comes back through a named pipe. The first process
passes that on and ends when the copy closes it, which the starter sees as the end of stderr.
"""

import contextlib
import os
import sys
import threading

from hermes_desktop.platform.program import own_command, own_environment

assert sys.platform == "win32"

_PIPE_VARIABLE = "HERMES_DESKTOP_STARTER"
_FIRST_INSTANCE = 0x00080000
_LOCAL_CLIENTS_ONLY = 0x00000008
_CHUNK_BYTES = 2**16


def continue_in_a_copy() -> None:
    """Returns in the copy alone."""
    if pipe := os.environ.pop(_PIPE_VARIABLE, None):
        _complain_into(pipe)
    else:
        _start_copy()
        os._exit(0)


def _complain_into(pipe: str) -> None:
    with contextlib.suppress(OSError):  # The starter may have been ended already.
        os.dup2(descriptor := os.open(pipe, os.O_WRONLY), 2)
        os.close(descriptor)
        # The old object would take the pipe for the hidden console that it was opened on.
        sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)


def _start_copy() -> None:
    import pywintypes
    import win32api
    import win32file
    import win32pipe

    from hermes_desktop.platform.windows.jobs import start_outside_jobs

    # By default, other users may only read a pipe, and this one can only be written to.
    name = rf"\\.\pipe\hermes-desktop-start-{os.urandom(16).hex()}"
    access = win32pipe.PIPE_ACCESS_INBOUND | _FIRST_INSTANCE
    pipe = win32pipe.CreateNamedPipe(name, access, _LOCAL_CLIENTS_ONLY, 1, 0, _CHUNK_BYTES, 0, None)
    os.environ.update(own_environment({_PIPE_VARIABLE: name}))
    # The copy may be given these even without inheriting, and would hold the starter's pipe open.
    for kind in (win32api.STD_INPUT_HANDLE, win32api.STD_OUTPUT_HANDLE, win32api.STD_ERROR_HANDLE):
        win32api.SetStdHandle(kind, 0)
    copy = start_outside_jobs([*own_command(), *sys.argv[1:]])

    def speak_for_the_copy() -> None:
        """In case it ends before it has opened the pipe."""
        status = copy.wait()
        with contextlib.suppress(OSError):
            descriptor = os.open(name, os.O_WRONLY)
            os.write(descriptor, f"It exited with code {status} as it started.".encode())
            os.close(descriptor)

    threading.Thread(target=speak_for_the_copy, daemon=True).start()
    with contextlib.suppress(pywintypes.error):  # It has come and gone; its words are still there.
        win32pipe.ConnectNamedPipe(pipe, None)
    with contextlib.suppress(pywintypes.error, OSError):
        while True:
            os.write(2, win32file.ReadFile(pipe, _CHUNK_BYTES)[1])
