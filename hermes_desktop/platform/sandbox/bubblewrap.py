"""Confining on Linux."""

import asyncio
import contextlib
import ctypes
import functools
import os
import platform
import shutil
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.resources import resource
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.platform.sandbox import doorway
from hermes_desktop.platform.sandbox.cell import Cell, Proxy, Wrapped, proxy_variables
from hermes_desktop.platform.sandbox.layout import Access, Layout, real
from hermes_desktop.platform.sandbox.runtime import runtime_of
from hermes_desktop.platform.sandbox.syscall_filter import syscall_filter

assert sys.platform == "linux"

_PROXY_PORT = 43128
# The process leads a session of its own already, so it has no terminal to type into.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_FRESH = {Path("/proc"): "--proc", Path("/dev"): "--dev"}
_CLOSE_ON_EXEC = 1
_CHECK_SECONDS = 20


class Bubblewrap:
    def __init__(self) -> None:
        self._program = ""
        self._filter = syscall_filter(platform.machine()) or b""
        self._checking = asyncio.Lock()

    async def obstacle(self, environ: Mapping[str, str]) -> Message | None:
        async with self._checking:
            if os.path.isfile(self._program):
                return None
            if not self._filter:
                title = "The sandbox does not know this kind of processor"
                return say(title, "Switch the sandbox off for this server.", code=Code.SANDBOX)
            if (program := shutil.which("bwrap", path=environ.get("PATH"))) is None:
                advice = "Install the package bubblewrap, then restart the server."
                return say("The sandbox needs bubblewrap", advice, code=Code.SANDBOX)
            if complaint := await asyncio.to_thread(_try, program):
                return say(
                    "This system does not let bubblewrap make a sandbox",
                    "Allow user namespaces: on Ubuntu, give bwrap an AppArmor profile with "
                    "`userns`; elsewhere, see the sysctl user.max_user_namespaces.",
                    code=Code.SANDBOX,
                    detail=complaint,
                )
            self._program = os.path.abspath(program)
            return None

    def proxy_files(self) -> list[Path]:
        return self._proxy_files

    @functools.cached_property
    def _proxy_files(self) -> list[Path]:
        program, *arguments = _doorway()
        own = [Path(arguments[-1])] if arguments[-1].endswith(".py") else [Path(program).parent]
        return [*runtime_of([program], {}, "/"), *own, _node_preload()]

    @contextlib.asynccontextmanager
    async def wrap(self, cell: Cell) -> AsyncIterator[Wrapped]:
        command, env = list(cell.command), {**cell.env, "TMPDIR": "/tmp"}
        async with contextlib.AsyncExitStack() as stack:
            passed = [stack.enter_context(_in_memory(self._filter))]
            if callable(cell.network):
                passed.append(await stack.enter_async_context(_serving(cell.network)))
                command[:0] = [*_doorway(), str(passed[-1]), str(_PROXY_PORT)]
                preload = f'--require "{_node_preload()}" {env.get("NODE_OPTIONS", "")}'
                env |= proxy_variables(_PROXY_PORT) | {"NODE_OPTIONS": preload.strip()}
            options = [*_ISOLATION, *["--share-net"] * (cell.network is True)]
            options += ["--seccomp", str(passed[0]), *_file_options(cell.layout, cell.cwd)]
            # Variables go in this way, so that none acts on bwrap itself, or shows in `ps`.
            options += [word for name, value in env.items() for word in ("--setenv", name, value)]
            if any("\0" in each for each in options):
                raise ValueError("embedded null byte")
            words = b"".join(os.fsencode(each) + b"\0" for each in options)
            passed.append(stack.enter_context(_in_memory(words)))
            command[:0] = [self._program, "--args", str(passed[-1]), "--"]
            yield Wrapped(command, {}, Path("/"), tuple(passed))


def _mount(layout: Layout, path: Path, access: Access) -> tuple[str, ...]:
    if path in _FRESH:
        return _FRESH[path], str(path)
    # Each mount takes a millisecond, so one that changes nothing is left out.
    if access is not Access.WRITE and path != path.parent and layout.access(path.parent) is access:
        return ()
    if access in (Access.READ, Access.WRITE):
        return "--bind" if access is Access.WRITE else "--ro-bind", str(path), str(path)
    return ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))


def _file_options(layout: Layout, cwd: Path) -> Iterator[str]:
    rules = layout.rules | dict.fromkeys(layout.anchors, Access.WRITE)
    covers = [Path("/")]
    for path, access in sorted((rules | dict.fromkeys(_FRESH, Access.HIDDEN)).items()):
        yield from (mount := _mount(layout, path, access))
        if access is Access.HIDDEN and mount[:1] == ("--tmpfs",):
            covers.append(path)
    for link, target in layout.links.items():
        if not layout.shows(link):
            yield from ("--symlink", target, str(link))
    if not layout.shows(cwd):
        yield from ("--dir", str(cwd))
    # A write that would be lost must fail.
    yield from (word for each in covers for word in ("--remount-ro", str(each)))
    yield from ("--chdir", str(cwd))


def _try(program: str) -> str:
    """What bubblewrap says if it cannot make a sandbox."""
    mounts = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
    command = [program, *_ISOLATION, *mounts, program, "--version"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CHECK_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return "" if done.returncode == 0 else done.stderr.decode(errors="replace").strip() or "?"


def _doorway() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, "_doorway"]
    return [str(real(Path(sys.executable))), "-I", "-S", doorway.__file__]


def _node_preload() -> Path:
    return resource("sandbox", "through-proxy.cjs")


@contextlib.contextmanager
def _in_memory(data: bytes) -> Iterator[int]:
    """`os.memfd_create` is missing from a Python that was built for old systems, as conda's is."""
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"sandbox", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    with open(descriptor, "r+b", buffering=0) as file:
        file.write(data)
        file.seek(0)
        yield file.fileno()


@contextlib.asynccontextmanager
async def _serving(proxy: Proxy) -> AsyncIterator[int]:
    """Yields the descriptor through which the doorway sends its listening socket."""
    loop, sent, tasks = asyncio.get_running_loop(), asyncio.Event(), Tasks()
    ours, theirs = socket.socketpair()

    async def serve() -> None:
        await sent.wait()
        loop.remove_reader(ours.fileno())
        for descriptor in socket.recv_fds(ours, 1, 1)[1]:
            door = await asyncio.start_server(proxy, sock=socket.socket(fileno=descriptor))
            with contextlib.closing(door):
                await asyncio.Event().wait()

    with ours, theirs:
        loop.add_reader(ours.fileno(), sent.set)
        tasks.spawn(serve(), "sandbox proxy")
        try:
            yield theirs.fileno()
        finally:
            loop.remove_reader(ours.fileno())
            await tasks.close()
