"""When to try connecting again."""

from hermes_desktop.model.timing import Timing

FIRST_CONNECTION_RETRIES = 3


class Backoff:
    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        self._allowed = FIRST_CONNECTION_RETRIES
        self.used = 0

    def renew(self, retries: int = FIRST_CONNECTION_RETRIES) -> None:
        self._allowed = retries
        self.used = 0

    def allow(self, retries: int) -> None:
        """Change the budget without forgetting the retries already used."""
        self._allowed = retries

    def next_delay(self) -> float | None:
        """The wait before the next retry, or None when they are used up."""
        if self.used >= self._allowed:
            return None
        self.used += 1
        return float(
            min(self._timing.first_backoff * 2 ** (self.used - 1), self._timing.longest_backoff)
        )
