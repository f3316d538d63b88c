"""One server's tokens in the vault, as the SDK's `OAuthStore`.

The SDK reads its store for every request, so reads come from memory. Its refresh lock is a field
of the record; that field stays in memory too, and a file lock stands for it between processes.
The system drops that lock with a process that dies, so a crash stalls nobody.
"""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from mcp.client.oauth import InMemoryOAuthStore, StoredTokens, StoreKey
from pydantic import ValidationError

from hermes_desktop.vault.backend import VaultError
from hermes_desktop.vault.vault import Vault


class TokenStore:
    def __init__(self, vault: Vault, item: str, lock: Path, on_change: Callable[[], None]) -> None:
        self.item = item
        self.record: StoredTokens | None = None
        self.reads = 0
        """Counts the times that reading the vault began."""
        self._vault = vault
        self._on_change = on_change
        self._lock = FileLock(lock, mode=0o600, thread_local=False)
        self._turn = asyncio.Lock()
        self._passing = InMemoryOAuthStore()
        """Logins under way, which need not outlast the process."""
        self._value: str | None = None
        self.unsaved = False

    async def get(self, key: StoreKey, /) -> str | None:
        return self._value if key.kind == "tokens" else await self._passing.get(key)

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        if key.kind != "tokens":
            return await self._passing.compare_and_set(key, expected, value, ttl)
        async with self._turn:
            renewing = self._lock.is_locked
            if not renewing and not self._try_lock():
                return False
            try:
                if not renewing:
                    await self._read()
                if matches := expected == self._value:
                    await self._write(value, must_keep=renewing)
                return matches
            finally:
                if not _is_locked(self._value):
                    self._lock.release()

    async def reload(self, unless_since: int | None = None) -> None:
        """Pick up what another process stored. Many rejections at once need only one read."""
        async with self._turn:
            if not self._lock.is_locked and unless_since in (None, self.reads):
                await self._read()

    def close(self) -> None:
        self._lock.release(force=True)

    def _try_lock(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    async def _read(self) -> None:
        self.reads += 1
        if self.unsaved:
            await self._save(self._value)
        else:
            self._take(await self._vault.read(self.item))

    async def _write(self, value: str | None, *, must_keep: bool) -> None:
        if _without_lock(value) != _without_lock(self._value):
            try:
                await self._save(value)
            except VaultError:
                # The provider has spent the old refresh token, so this is the only good one.
                if not must_keep:
                    raise
                self.unsaved = True
        self._take(value)

    async def _save(self, value: str | None) -> None:
        if (lasting := _without_lock(value)) is None:
            await self._vault.delete(self.item)
        else:
            await self._vault.write(self.item, lasting)
        self.unsaved = False

    def _take(self, value: str | None) -> None:
        self._value = value
        try:
            self.record = StoredTokens.model_validate_json(value or "")
        except ValidationError:
            self.record = None
        self._on_change()


def _is_locked(value: str | None) -> bool:
    return value is not None and bool(json.loads(value).get("lock"))


def _without_lock(value: str | None) -> str | None:
    return None if value is None else json.dumps(json.loads(value) | {"lock": None})
