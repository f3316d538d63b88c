"""Asks the OSV database whether a launcher's packages are known malware."""

import asyncio
import contextlib
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace

from hermes_desktop.guard.osv_latest import latest_release
from hermes_desktop.guard.osv_query import SOME_VERSIONS, BadAnswerError, query
from hermes_desktop.guard.packages import Package, find_downloads
from hermes_desktop.model.deadline import Deadline
from hermes_desktop.model.findings import Advisory, MalwareReport, Verdict
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.model.settings import Launch
from hermes_desktop.model.tasks import in_daemon_thread
from hermes_desktop.platform.files import JsonStore

DEFAULT_ENDPOINT = "https://api.osv.dev/v1/query"

UNKNOWN_LAUNCHER = "The command does not start a package through npx, uvx, pipx or their kin."
NOT_FROM_REGISTRY = "A package comes from a path, a URL or a file, so OSV cannot be asked about it."
UNREACHABLE = "The OSV database could not be reached."
BAD_ANSWER = "The OSV database gave an answer that could not be used."
SWITCHED_OFF = "The malware check is switched off."
REASONS = (SWITCHED_OFF, UNKNOWN_LAUNCHER, NOT_FROM_REGISTRY, UNREACHABLE, BAD_ANSWER)

_FORMAT = 1
_FRESH_SECONDS = 6 * 3600
_OFFLINE_SECONDS = 60

_Answer = tuple[Advisory, ...] | str
"""A package's malware advisories, or the reason why they are not known."""


class MalwareCheck:
    def __init__(
        self, home: Home, *, time_limit: float = 10, clock: Callable[[], float] = time.time
    ) -> None:
        self._home = home
        self._store = JsonStore(home.data / "malware.json", _FORMAT)
        self._time_limit = time_limit
        self._clock = clock
        self._entries: Json | None = None
        self._failed_at: dict[str, float] = {}

    async def check(self, launch: Launch, environ: Mapping[str, str]) -> MalwareReport:
        """Never raises: whatever stands in the way is reported as not checked."""
        downloads = find_downloads(launch)
        if downloads is None:
            return MalwareReport(Verdict.NOT_CHECKED, reason=UNKNOWN_LAUNCHER)
        packages = downloads.packages
        answers = await asyncio.gather(*(self._judge(each, launch, environ) for each in packages))
        malware = {
            package: answer
            for package, answer in zip(packages, answers, strict=True)
            if isinstance(answer, tuple) and answer
        }
        if malware:
            advisories = tuple(each for answer in malware.values() for each in answer)
            return MalwareReport(Verdict.MALWARE, ", ".join(map(str, malware)), "", advisories)
        reasons = [answer for answer in answers if isinstance(answer, str)]
        reason = next(iter(reasons), "" if downloads.complete else NOT_FROM_REGISTRY)
        verdict = Verdict.NOT_CHECKED if reason else Verdict.CLEAN
        return MalwareReport(verdict, ", ".join(map(str, packages)), reason)

    async def _judge(self, package: Package, launch: Launch, environ: Mapping[str, str]) -> _Answer:
        """Advisories about other releases do not count, if it is certain which one will run."""
        answer = await self._answer(package, environ)
        if isinstance(answer, str) or not answer:
            return answer
        if not all(each.versions.startswith(SOME_VERSIONS) for each in answer):
            return answer
        seconds = self._time_limit
        version = await asyncio.to_thread(latest_release, package, launch, environ, seconds)
        exact = await self._answer(replace(package, version=version), environ) if version else ""
        return answer if isinstance(exact, str) else exact

    async def _answer(self, package: Package, environ: Mapping[str, str]) -> _Answer:
        endpoint = environ.get("OSV_ENDPOINT") or DEFAULT_ENDPOINT
        # A checksum, since a private mirror's address may hold a password.
        key = f"{zlib.crc32(ascii(endpoint).encode()):08x} {package.ecosystem} {package}"
        checked_at, known = self._cached(key)
        if self._within(checked_at, _FRESH_SECONDS):
            return known
        answer = await self._ask(endpoint, package, environ)
        if isinstance(answer, str):
            # An old malware verdict still blocks; an old clean one proves nothing.
            return known or answer
        self._remember(key, answer)
        return answer

    async def _ask(self, endpoint: str, package: Package, environ: Mapping[str, str]) -> _Answer:
        if self._within(self._failed_at.get(endpoint), _OFFLINE_SECONDS):
            return UNREACHABLE
        # The query gives up first, so that it can still hand over what its earlier pages said.
        seconds = 0.8 * self._time_limit
        try:
            async with Deadline(self._time_limit):
                return await in_daemon_thread(lambda: query(endpoint, package, environ, seconds))
        except BadAnswerError:
            return BAD_ANSWER
        except Exception:  # noqa: BLE001 - a failed check must never keep a server from starting
            self._failed_at[endpoint] = self._clock()
            return UNREACHABLE

    def _within(self, moment: float | None, seconds: float) -> bool:
        return moment is not None and 0 <= self._clock() - moment < seconds

    def _cached(self, key: str) -> tuple[float | None, tuple[Advisory, ...]]:
        try:
            entry = self._load()[key]
            return float(entry["at"]), tuple(Advisory(**each) for each in entry["advisories"])
        except (OSError, PanelError, KeyError, TypeError, ValueError):
            return None, ()

    def _remember(self, key: str, advisories: tuple[Advisory, ...]) -> None:
        # Without a cache the next start merely asks again.
        with contextlib.suppress(OSError, PanelError):
            entries = self._load()
            entries[key] = {"at": self._clock(), "advisories": list(map(asdict, advisories))}
            self._home.private_folder()
            self._store.save(entries)

    def _load(self) -> Json:
        if self._entries is None:
            self._entries = self._store.load()
        return self._entries
