"""One service to a home."""

import contextlib
import os
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from hermes_desktop.model.home import Home
from hermes_desktop.platform.spare_folder import existing_spare, spare_folder

_LOCK_FILE = "service.lock"


class HomeLock:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._held: list[tuple[FileLock, os.stat_result]] = []

    def acquire(self) -> bool:
        """False if another service holds this home, under `desktop/` or in the spare folder."""
        try:
            try:
                self._take(self._home.private_folder())
            except Timeout:
                raise
            except OSError:
                self._take(spare_folder(self._home))
            else:
                if spare := existing_spare(self._home):
                    self._take(Path(spare))
        except Timeout:
            self._let_go()
            return False
        return True

    def is_held(self) -> bool:
        """False once the home was deleted. This opens no file, so it works without descriptors."""
        lock, identity = self._held[0]
        try:
            return os.path.samestat(os.stat(lock.lock_file), identity) and self._home.path.exists()
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            return True

    def release(self) -> None:
        if self.is_held() and (spare := existing_spare(self._home)):
            shutil.rmtree(spare, ignore_errors=True)
        self._let_go()

    def _take(self, folder: Path) -> None:
        lock = FileLock(folder / _LOCK_FILE, thread_local=False)
        lock.acquire(blocking=False)
        self._held.append((lock, os.stat(lock.lock_file)))

    def _let_go(self) -> None:
        while self._held:
            with contextlib.suppress(OSError):
                self._held.pop()[0].release()
