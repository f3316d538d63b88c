"""The service as a process of its own: detaching, signals and its log."""

import asyncio
import contextlib
import logging
import os
import sys
from logging.handlers import RotatingFileHandler

from hermes_desktop.connection.sdk_loading import leave_out_sdk_server
from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.home import Home
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.platform import processes
from hermes_desktop.service.host import serve
from hermes_desktop.vault.redaction import Redactor

_SWITCH_SECONDS = 0.0005


def run_process(home: Home, *, detach: bool, stay: bool = False) -> bool:
    """False if another service holds this home. With `detach`, a starter is waiting on stderr."""
    # A call wakes the loop several times, and each time a thread that scans must give way.
    sys.setswitchinterval(_SWITCH_SECONDS)
    leave_out_sdk_server()
    processes.allow_many_files()
    return asyncio.run(_run(home, detach, stay))


async def _run(home: Home, detach: bool, stay: bool) -> bool:
    tasks, ready = Tasks(), asyncio.Event()
    service = asyncio.current_task()
    assert service is not None

    def end() -> None:
        if not service.cancelling():
            service.cancel()

    processes.on_stop_signal(end)
    if detach:
        tasks.spawn(_release_starter(ready), "release starter")
    try:
        with contextlib.suppress(asyncio.CancelledError):
            return await serve(home, ready, stay=stay, on_start=_log_to_file)
        return True
    finally:
        await tasks.close()


async def _release_starter(ready: asyncio.Event) -> None:
    await ready.wait()
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)


def _log_to_file(engine: Engine) -> None:
    path = engine.home.data / "service.log"
    handler = RotatingFileHandler(path, maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(_RedactingFormatter(engine.redact))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False


class _RedactingFormatter(logging.Formatter):
    def __init__(self, redact: Redactor) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        return self._redact(super().format(record))
