"""What tests do differently on each system."""

import ctypes
import io
import os
import shlex
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import psutil

WINDOWS = sys.platform == "win32"
LINUX = sys.platform == "linux"
UNDER_WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
SCRIPTS, EXE = ("Scripts", ".exe") if WINDOWS else ("bin", "")
PROGRAM = str(Path(sys.executable).with_name(f"hermes-desktop{EXE}"))
BARE_PYTHON = sys._base_executable if WINDOWS else sys.executable
"""One process. On Windows, an environment's Python is a launcher that starts a second."""
BARE_ENVIRONMENT = {"SYSTEMROOT": os.environ["SYSTEMROOT"]} if WINDOWS else {}
"""The least that a program can start with."""
KILL = signal.SIGTERM if WINDOWS else signal.SIGKILL
"""For `os.kill`: an end without warning."""
ENDINGS = sorted({signal.SIGTERM, KILL})


def python_program(path, source):
    """Write a program of that name, on Windows a real `.exe`. Returns its file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not WINDOWS:
        return _executable(path, f"#!{sys.executable}\n{source}\n")
    # pip's programs are a launcher, and then a zip file with the script.
    with zipfile.ZipFile(PROGRAM) as ours:
        launcher = Path(PROGRAM).read_bytes()[: ours.infolist()[0].header_offset]
    with zipfile.ZipFile(script := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", source)
    (path := Path(f"{path}.exe")).write_bytes(launcher + script.getvalue())
    return path


def wrapper(path, entry):
    """Write a script that runs this entry's command, on Windows a `.cmd`. Returns its file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [entry["command"], *entry["args"]]
    if not WINDOWS:
        return _executable(path, f"#!/bin/sh\nexec {shlex.join(command)}\n")
    (path := Path(f"{path}.cmd")).write_text(f"@{subprocess.list2cmdline(command)}\n")
    return path


def _executable(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def is_private(path):
    """Whether no other user has any right to it."""
    if not WINDOWS:
        return not os.stat(path).st_mode & 0o077
    import win32api
    import win32security as security

    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    user, _ = security.GetTokenInformation(token, security.TokenUser)
    system = security.CreateWellKnownSid(security.WinLocalSystemSid)
    described = security.GetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION)
    rules = described.GetSecurityDescriptorDacl()
    return all(rules.GetAce(index)[2] in (user, system) for index in range(rules.GetAceCount()))


def permissions(path):
    """A value that changes when they do."""
    if not WINDOWS:
        return os.stat(path).st_mode
    import win32security as security

    kind = security.DACL_SECURITY_INFORMATION
    described = security.GetFileSecurity(str(path), kind)
    return security.ConvertSecurityDescriptorToStringSecurityDescriptor(described, 1, kind)


def open_handles():
    process = psutil.Process()
    return process.num_handles() if WINDOWS else process.num_fds()


def shell_line(command):
    return subprocess.list2cmdline(command) if WINDOWS else shlex.join(command)


def pretend_macos(monkeypatch, module, **values):
    """For this one module of `platform/`."""
    pretended = vars(sys) | {"platform": "darwin"} | values
    monkeypatch.setattr(module, "sys", SimpleNamespace(**pretended))
