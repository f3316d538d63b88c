"""The variables of the user's login shell, which a desktop app is not started with."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Mapping

from hermes_desktop.model.tasks import within

_MARK = b"<hermes-desktop>"
# The mark is put together by printf, since `$_` would otherwise repeat it inside the listing.
_SCRIPT = "printf '<%s>' hermes-desktop; /usr/bin/env -0; printf '<%s>' hermes-desktop"
_PATIENCE_SECONDS = 4


async def login_environment(environ: Mapping[str, str]) -> dict[str, str]:
    if sys.platform == "win32":
        return {}
    import pwd

    with contextlib.suppress(KeyError):
        shell = environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
        # Version managers hook into the interactive files, but some of those hang or exec.
        for flags in (("-l", "-i", "-c"), ("-l", "-c")):
            with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
                return await _ask(shell, flags, environ)
    return {}


async def _ask(shell: str, flags: tuple[str, ...], environ: Mapping[str, str]) -> dict[str, str]:
    process = await asyncio.create_subprocess_exec(
        shell,
        *flags,
        _SCRIPT,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=environ,
        start_new_session=True,
        limit=2**22,
    )
    assert process.stdout is not None
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await process.stdout.readuntil(_MARK)
            listing = await process.stdout.readuntil(_MARK)
    finally:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(TimeoutError):
            await within(process.communicate(), 0.5)
    pairs = (os.fsdecode(each).partition("=") for each in listing.removesuffix(_MARK).split(b"\0"))
    return {name: value for name, equals, value in pairs if equals}
