"""Finding a home's service, and starting it. Standard library only: the relay uses this.

A connection opens with one JSON line, the greeting, whose `role` holds for its whole life.
"""

import contextlib
import json
import os
import socket
import time

from hermes_desktop.model.home import Home
from hermes_desktop.model.version import __version__
from hermes_desktop.platform import local_socket, processes
from hermes_desktop.platform.in_use import read_file, remove_file
from hermes_desktop.platform.program import own_command, own_environment
from hermes_desktop.platform.spare_folder import existing_spare, scratch_folder

API_VERSION = 3
"""Raise this with any change that a client or service of the release before would misread."""
ADDRESS_FILE = "service.json"
SOCKET_FILE = "service.sock"
FAILURE_MARK = "[TOOL CALL FAILED]"
"""Starts the text of a failed call, whether the service or the relay reports it."""
_START_SECONDS = 30
_START_CLAIM_SECONDS = 3
_HANG_UP_SECONDS = 3


class ServiceUnavailable(OSError):
    pass


def read_address(home: Home) -> dict[str, str] | None:
    """The spare folder comes first, since a read-only `desktop/` may keep a stale address."""
    for folder in filter(None, (existing_spare(home), home.data_folder)):
        try:
            address = json.loads(read_file(os.path.join(folder, ADDRESS_FILE)))
        except OSError:
            continue
        except ValueError:
            address = None
        if isinstance(address, dict) and {type(each) for each in address.values()} == {str}:
            return address
        # Damaged. A service may be running all the same, and mends it when it is reached.
        usual = os.path.join(folder, SOCKET_FILE)
        return {"socket": usual, "api": str(API_VERSION), "version": __version__}
    return None


def running_pid(home: Home) -> int | None:
    if (link := dial_living(home, {"role": "status"})) is None:
        return None
    link.close()
    return int((read_address(home) or {}).get("pid", 0)) or None


def dial_living(home: Home, greeting: dict[str, object]) -> socket.socket | None:
    """Like `dial`, but None for a dying service, which can still be connected to.

    A relay waits for its welcome. Any other asks for the status first, on which a service hangs
    up: a dying one once it is gone, and a healthy one once it has mended its address.
    """
    if greeting["role"] != "relay":
        if (probe := dial(home, {"role": "status"})) is None:
            return None
        with probe, contextlib.suppress(OSError):
            probe.settimeout(_HANG_UP_SECONDS)
            probe.recv(1)
    return dial(home, greeting)


def dial(home: Home, greeting: dict[str, object]) -> socket.socket | None:
    """Connect to the running service, whatever its version. None if there is none."""
    if (address := read_address(home)) is None:
        return None
    link = None
    try:
        link = local_socket.connect(address)
        greeting = {**greeting, "api": API_VERSION, "token": address.get("token", "")}
        link.sendall(json.dumps(greeting).encode() + b"\n")
        if greeting["role"] == "relay":
            _await_welcome(link)
    except (OSError, KeyError, ValueError):
        if link:
            link.close()
        return None
    return link


def _await_welcome(link: socket.socket) -> None:
    """A call that was sent to a dying service would be in doubt."""
    link.settimeout(_START_SECONDS)
    if not link.recv(1):
        raise ConnectionResetError
    link.settimeout(None)


def reach(
    home: Home, greeting: dict[str, object], environ: dict[str, str] | None = None
) -> socket.socket:
    """Connect, first starting the service if there is none or an older one.

    A new service gets `environ`, or else inherits ours.
    """
    if is_older(read_address(home)):
        stop_service(home)
    deadline = time.monotonic() + _START_SECONDS
    next_claim = 0.0
    while (link := dial_living(home, greeting)) is None:
        if time.monotonic() > deadline:
            raise ServiceUnavailable(f"It did not answer. See {home.data / 'service.log'}.")
        if time.monotonic() < next_claim:
            time.sleep(0.02)
        elif _claim_start(home):
            try:
                _start(home, dict(os.environ) if environ is None else environ)
            finally:
                remove_file(scratch_folder(home) / "starting")
        else:  # Trying at every look would take processor time from the service that starts.
            next_claim = time.monotonic() + 0.25
    return link


def stop_service(home: Home, patience: float = 15) -> bool:
    """End the service and wait until its servers are gone. False if none ran."""
    known = read_address(home) or {}
    if (link := dial(home, {"role": "stop"})) is None:
        return False
    address = read_address(home)
    with link, contextlib.suppress(ConnectionError):
        link.settimeout(patience)
        try:
            link.recv(1)
        except TimeoutError:
            if address and "pid" in address:  # It hangs. The reaper then ends its servers.
                processes.kill(int(address["pid"]))
                link.recv(1)
    local_socket.await_exit(known)
    return True


def is_older(address: dict[str, str] | None) -> bool:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in version.split(".") if part.isdigit()]

    if address is None:
        return False
    theirs = (numbers(address.get("api", "1")), numbers(address.get("version", "")))
    return theirs < ([API_VERSION], numbers(__version__))


def _claim_start(home: Home) -> bool:
    """Hermes starts all its relays at once; one launch is enough. The service's lock decides."""
    marker = scratch_folder(home) / "starting"
    with contextlib.suppress(FileNotFoundError, PermissionError):  # Another is deleting it.
        if abs(time.time() - marker.stat().st_mtime) > _START_CLAIM_SECONDS:
            marker.unlink()
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return False
    except OSError:  # A full disk.
        return True
    return True


def _start(home: Home, environ: dict[str, str]) -> None:
    """The service closes its stderr once it listens; anything said before that is a failure."""
    import subprocess

    process = subprocess.Popen(
        [*own_command(), "_service", str(home.path), str(home.config)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=processes.resting_folder() or scratch_folder(home),
        env=own_environment(environ),
        start_new_session=True,
        creationflags=processes.creation_flags(own_group=True),
    )
    assert process.stderr is not None
    with process.stderr:
        complaint = process.stderr.read().decode(errors="replace").strip()
    process.wait()
    if complaint and (link := dial(home, {"role": "status"})) is None:
        raise ServiceUnavailable(complaint.splitlines()[-1])
    if complaint and link:
        link.close()
