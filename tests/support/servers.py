"""Config entries for the servers that tests run, real ones and the puppet."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.system import BARE_PYTHON, EXE, SCRIPTS, WINDOWS
from tests.support.waiting import until

SUPPORT = Path(__file__).parent
TOOLS = Path(os.environ.get("TEST_TOOLS") or SUPPORT.parent.parent / ".tools")
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
LOOPBACK_ONLY = ["-r", str(SUPPORT / "loopback.cjs")]


def installed(*parts):
    """A file that `scripts/check` sets up. Its absence is a failure, not a reason to skip."""
    path = TOOLS.joinpath(*parts)
    assert path.exists(), f"{path} is missing: run scripts/check once."
    return str(path)


def installed_program(environment, name):
    return installed(environment, SCRIPTS, name + EXE)


def node_script(program, among="node"):
    if not WINDOWS:
        return os.path.realpath(installed(among, "node_modules", ".bin", program))
    shim = Path(installed(among, "node_modules", ".bin", f"{program}.cmd"))
    return os.path.realpath(shim.parent / re.search(r'"%dp0%.([^"]+)" %\*', shim.read_text())[1])


def node(program, *arguments, among="node"):
    script = node_script(program, among)
    return [shutil.which("node"), *LOOPBACK_ONLY, script, *map(str, arguments)]


def entry(command, **settings):
    return {"command": command[0], "args": list(command[1:]), **settings}


def everything(**settings):
    return entry(node("mcp-server-everything", "stdio"), **settings)


def filesystem(folder, **settings):
    return entry(node("mcp-server-filesystem", folder), **settings)


def time_server(**settings):
    return entry([installed_program("time", "mcp-server-time"), "--local-timezone=UTC"], **settings)


def playwright(folder):
    assert CHROMIUM, "Chromium is missing: run scripts/check once, or name it in CHROMIUM."
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    options = {
        "executablePath": CHROMIUM,
        "headless": True,
        "chromiumSandbox": False,
        "args": [
            *(f"--disable-{each}" for each in quiet),
            "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ],
    }
    browser = {"browserName": "chromium", "isolated": True, "launchOptions": options}
    (folder / "playwright.json").write_text(json.dumps({"browser": browser}))
    command = node("playwright-mcp", "--config", folder / "playwright.json")
    return entry(command, cwd=str(folder))


def sample(name, **settings):
    """One of the demo's servers, which speak the stateless revision."""
    return entry([sys.executable, "-m", "hermes_desktop", "_sample", name], **settings)


def puppet(options=None, **settings):
    options = json.dumps(options or {}, default=str)
    return entry([BARE_PYTHON, "-S", str(SUPPORT / "puppet.py"), options], **settings)


def journal(path, prefix):
    """What a puppet wrote to its journal after `prefix`."""
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return [line.removeprefix(prefix).strip() for line in lines if line.startswith(prefix)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_alive(pid):
    try:
        process = psutil.Process(int(pid))
        return _is_this_tests(process) if WINDOWS else process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _is_this_tests(process):
    """Windows soon gives an id to another process. Each test has an account of its own."""
    ours = os.environ["USERPROFILE"]
    try:
        return process.environ().get("USERPROFILE", ours) == ours
    except (psutil.AccessDenied, OSError):  # It is starting or ending.
        return process.is_running()


@contextlib.contextmanager
def listening(command, port, **environment):
    """Run a server process until the block ends, starting it once the port answers."""

    def answers():
        assert process.poll() is None, f"{command} exited with {process.returncode}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    process = subprocess.Popen(
        command,
        env=os.environ | {"PORT": str(port)} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    with process:
        try:
            until(answers)
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()


@contextlib.contextmanager
def everything_over(transport):
    """server-everything on loopback, over `streamableHttp` or `sse`. Yields its URL."""
    port = free_port()
    with listening(node("mcp-server-everything", transport), port):
        yield f"http://127.0.0.1:{port}/{'sse' if transport == 'sse' else 'mcp'}"
