"""Keeping the garbage collector from walking a huge message, which stalls every thread."""

import gc
import threading
import time

_QUIET_SECONDS = 10
_LONGEST_SECONDS = 120
_NEVER = 2**30


class _Respite:
    """Young objects are still collected, a few at a time. Only the walks over older ones wait.

    By the time that they resume, the message has been passed on and freed.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._usual: tuple[int, int, int] | None = None
        self._began = self._extended = 0.0

    def extend(self) -> None:
        with self._lock:
            self._extended = time.monotonic()
            if self._usual is None:
                self._usual, self._began = gc.get_threshold(), self._extended
                gc.set_threshold(self._usual[0], _NEVER, _NEVER)
                gc.callbacks.append(self._collected)

    def _collected(self, phase: str, info: dict[str, int]) -> None:
        end = min(self._extended + _QUIET_SECONDS, self._began + _LONGEST_SECONDS)
        if phase == "stop" and time.monotonic() > end and self._lock.acquire(blocking=False):
            if self._usual:
                gc.set_threshold(*self._usual)
                gc.callbacks.remove(self._collected)
                self._usual = None
            self._lock.release()


postpone_long_collections = _Respite().extend
