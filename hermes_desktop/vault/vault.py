"""A backend as the event loop uses it: in threads, with a named state, and never for long."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.tasks import in_daemon_thread
from hermes_desktop.model.views import VaultState
from hermes_desktop.platform.spare_folder import scratch_folder
from hermes_desktop.vault.backend import Backend, VaultError, keyring_locked

_T = TypeVar("_T")
PATIENCE_SECONDS = 8
"""Less than the ten seconds that the SDK gives a token store."""
_PROMPT_SECONDS = 120


def shared_folder(home: Home, *parts: str) -> Path:
    """Secrets belong to the home, whichever config file a service reads."""
    return scratch_folder(Home(home.path), *parts)


class Vault:
    def __init__(self, home: Home, backend: Backend, on_change: Callable[[VaultState], None]):
        """`on_change` is given the state that was left."""
        self.backend = backend
        self.state = VaultState.UNOPENED
        self.problem: Message | None = None
        self._home = home
        self._on_change = on_change
        self._turn = asyncio.Lock()
        self._stuck: asyncio.Future[Any] | None = None

    async def read(self, name: str) -> str | None:
        return await self._run(lambda: self.backend.get(name))

    async def write(self, name: str, value: str) -> None:
        """Store it, and read it back."""

        def work() -> None:
            self.backend.set(name, value)
            if self.backend.get(name) != value:
                advice = "Check that it works, then run `hermes-desktop secret unlock`."
                message = say("The keyring did not keep what it was given", advice, code=Code.VAULT)
                raise VaultError(message, VaultState.LOCKED)

        await self._run(work)

    async def delete(self, name: str) -> None:
        await self._run(lambda: self.backend.delete(name))

    async def check(self) -> None:
        await self._run(lambda: None)

    async def unlock(self) -> None:
        """Let the system prompt, and give the user time to answer."""
        await self._attempt(lambda: None, prompt=True, seconds=_PROMPT_SECONDS)
        self._stuck = None

    async def exclusively(self, work: Callable[[], None]) -> None:
        """Run `work` in a thread while no process of this home uses the vault."""
        await in_daemon_thread(lambda: self._locked(work))

    async def _run(self, work: Callable[[], _T]) -> _T:
        async with self._turn:
            if self._stuck:
                raise _unanswered()
            # After one prompt, only the user's own Unlock brings up another.
            prompt = self.state in (VaultState.UNOPENED, VaultState.READY)
            return await self._attempt(work, prompt=prompt, seconds=PATIENCE_SECONDS)

    async def _attempt(self, work: Callable[[], _T], *, prompt: bool, seconds: float) -> _T:
        given_up = threading.Event()

        def job() -> Any:
            self.backend.open(prompt=prompt)
            # A write that was reported as failed must not happen when the prompt is answered.
            return None if given_up.is_set() else self._locked(work)

        running = in_daemon_thread(job)
        await asyncio.wait([running], timeout=seconds)
        try:
            if not running.done():
                given_up.set()
                self._stuck = running
                running.add_done_callback(self._came_back)
                raise _unanswered()
            result: _T = running.result()
        except VaultError as error:
            self._enter(error.state, error.message)
            raise
        self._enter(VaultState.READY, None)
        return result

    def _locked(self, work: Callable[[], _T]) -> _T:
        with FileLock(shared_folder(self._home) / "vault.lock", mode=0o600):
            return work()

    def _came_back(self, running: asyncio.Future[Any]) -> None:
        if self._stuck is running:
            self._stuck = None
            if running.exception() is None:
                self._enter(VaultState.READY, None)

    def _enter(self, state: VaultState, problem: Message | None) -> None:
        left = self.state
        if (state, problem) != (left, self.problem):
            self.state, self.problem = state, problem
            self._on_change(left)


def _unanswered() -> VaultError:
    return keyring_locked("It has not answered; a prompt may be waiting on the screen.")
