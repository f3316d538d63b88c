"""The steps of installer.nsi that need the product's own knowledge: `hermes-desktop _setup`.

What a step prints goes to a file for the installer to show, in UTF-16, which NSIS reads.
"""

import argparse
import contextlib
import ctypes
import json
import os
import subprocess
import sys
import winreg
from collections.abc import Iterator
from pathlib import Path

import psutil

from hermes_desktop.control.launch import stop_service
from hermes_desktop.model.home import Home
from hermes_desktop.platform.autostart import RUN_KEY, RunKey
from hermes_desktop.platform.desktop import APP_ID
from hermes_desktop.platform.hermes_home import default_root

_PROGRAMS = ("hermes-desktop.exe", "hermes-desktop-window.exe")
_ENDING_SECONDS = 20


class StepFailed(Exception):
    pass


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="hermes-desktop _setup")
    parser.add_argument("report", type=Path)
    parser.add_argument("step", choices=["release", "label", "remove"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--leave", action="store_true")
    parser.add_argument("--move-secrets", action="store_true")
    options = parser.parse_args(arguments)
    with options.report.open("w", encoding="utf-16-le") as file, contextlib.redirect_stdout(file):
        try:
            if options.step == "release":
                release(options.path)
            elif options.step == "label":
                label_shortcut(options.path)
            else:
                prepare_removal(options.path, options.leave, options.move_secrets)
        except (StepFailed, OSError) as error:
            print(error)
            return 1
    return 0


def label_shortcut(shortcut: Path) -> None:
    """So that a pinned shortcut and the open window share one taskbar button."""
    import pythoncom
    from win32com.propsys import propsys, pscon
    from win32com.shell import shell

    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    file = link.QueryInterface(pythoncom.IID_IPersistFile)
    file.Load(str(shortcut), 2)  # STGM_READWRITE
    properties = link.QueryInterface(propsys.IID_IPropertyStore)
    value = propsys.PROPVARIANTType(APP_ID, pythoncom.VT_LPWSTR)
    properties.SetValue(pscon.PKEY_AppUserModel_ID, value)
    properties.Commit()
    file.Save(str(shortcut), True)


def release(folder: Path) -> list[Home]:
    """Stop the services that run from this folder, and return their homes.

    While anything else runs from it, none is stopped: a relay would only start it again.
    """
    running = dict(_running_from(folder))
    services = {each: words for each, words in running.items() if words[:1] == ["_service"]}
    # A server may be this program too.
    stopping = {*services, *(child for each in services for child in _family(each))}
    if others := [_described(each, running[each]) for each in running if each not in stopping]:
        raise StepFailed(_in_use(others))
    homes = [Home(*words[1:]) for words in services.values()]
    for home in homes:
        stop_service(home)
    if alive := psutil.wait_procs(running, _ENDING_SECONDS)[1]:
        raise StepFailed(_in_use([_described(each, running[each]) for each in alive]))
    return homes


def _running_from(folder: Path) -> Iterator[tuple[psutil.Process, list[str]]]:
    for pid in set(psutil.pids()) - {os.getpid()}:
        with contextlib.suppress(psutil.Error, OSError):
            if _is_program_in(folder, (process := psutil.Process(pid)).exe()):
                yield process, process.cmdline()[1:]


def _is_program_in(folder: Path, file: str) -> bool:
    path = Path(file)
    return path.name.lower() in _PROGRAMS and path.parent.resolve() == folder.resolve()


def _family(process: psutil.Process) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        return process.children(recursive=True)
    return []


def _described(process: psutil.Process, words: list[str]) -> str:
    """Never by its arguments, which may hold a secret."""
    with contextlib.suppress(psutil.Error):
        if "connect" in words:
            parent = process.parent()
            return f"a relay for {parent.name() if parent else 'an agent'} (process {process.pid})"
        if process.name().lower() == _PROGRAMS[1]:
            return f"the window (process {process.pid})"
    return f"a command (process {process.pid})"


def _in_use(users: list[str]) -> str:
    more = f" and {len(users) - 5} more" if len(users) > 5 else ""
    return (
        f"Hermes Desktop is in use by {', '.join(users[:5])}{more}.\n"
        "Quit its window from the tray, and close Hermes and the other apps that use its servers. "
        "Then try again."
    )


def prepare_removal(folder: Path, leave: bool, move_secrets: bool) -> None:
    at_login = {name: words for name, words in _run_values() if _is_program_in(folder, words[0])}
    served = release(folder)
    if leave:
        named = [Home(*words[2::2]) for words in at_login.values() if words[1:2] == ["--home"]]
        homes = {home.data: home for home in (*_profiles(), *served, *named)}
        try:
            for home in homes.values():
                if _has_met_us(home):
                    _leave(home, move_secrets)
        finally:
            release(folder)
    for name in at_login:
        RunKey(name, command="").set(False)


def _profiles() -> Iterator[Home]:
    for usual in filter(None, (default_root(), os.environ.get("HERMES_HOME", "").strip())):
        yield Home(usual)
        yield Home(root := Home(usual).root)
        yield from map(Home, sorted(root.glob("profiles/*/")))


def _has_met_us(home: Home) -> bool:
    """A copied profile can be routed without having our folder."""
    if not home.config.is_file():
        return False
    return home.data.is_dir() or b"hermes-desktop" in home.config.read_bytes()


def _leave(home: Home, move_secrets: bool) -> None:
    command = [sys.executable, *home.arguments, "--json", "--yes", "leave"]
    done = subprocess.run(
        command + ["--move-secrets"] * move_secrets, stdin=subprocess.DEVNULL, capture_output=True
    )
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        answer = {"error": f"It exited with code {done.returncode}."}
    if done.returncode:
        raise StepFailed(f"Leaving failed for {home.config}:\n{answer['error']}")
    print(f"Left the panel in {home.config}.", *answer["notes"], sep="\n")


def _run_values() -> Iterator[tuple[str, list[str]]]:
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key:
        for index in range(winreg.QueryInfoKey(key)[1]):
            name, command, _ = winreg.EnumValue(key, index)
            if name.startswith("hermes-desktop-") and isinstance(command, str):
                yield name, _words(command)


def _words(command: str) -> list[str]:
    split = ctypes.windll.shell32.CommandLineToArgvW
    split.restype = ctypes.POINTER(ctypes.c_wchar_p)
    words = split(command, ctypes.byref(count := ctypes.c_int()))
    return words[: count.value]
