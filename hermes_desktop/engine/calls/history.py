"""The record of calls and happenings, in SQLite, written in batches off the event loop."""

import asyncio
import contextlib
import logging
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec

from hermes_desktop.model.activity import (
    CallBucket,
    CallQuery,
    CallRecord,
    CostPoint,
    Happening,
    Outcome,
)
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.signal import Signal

KEPT_ROWS = 50_000
KEPT_PAYLOADS = 2_000
_FORMAT = 1
_BATCH_SECONDS = 1
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS calls (time REAL, client TEXT, server TEXT, tool TEXT,
        milliseconds REAL, outcome TEXT, error TEXT, arguments TEXT, result TEXT, cause TEXT);
    CREATE TABLE IF NOT EXISTS happenings (time REAL, server TEXT, kind TEXT, value TEXT,
        cause TEXT);
    CREATE TABLE IF NOT EXISTS usage (server TEXT, tool TEXT, day INTEGER, calls INTEGER,
        PRIMARY KEY (server, tool, day)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS costs (time REAL, tokens INTEGER);
    PRAGMA user_version = {_FORMAT};
"""
_MATCHES = """time >= :since AND :server IN ('', server) AND :client IN ('', client, lower(client))
    AND :outcome IN ('', outcome) AND instr(lower(tool || ' ' || error), lower(:text))"""
_DAY = 86_400
_T = TypeVar("_T")
_Entry = CallRecord | Happening | CostPoint
_Record = TypeVar("_Record", CallRecord, Happening)
logger = logging.getLogger(__name__)


class History:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._thread = ThreadPoolExecutor(1, "history")
        self._database: sqlite3.Connection | None = None
        self._pending: list[_Entry] = []
        self._timer: asyncio.TimerHandle | None = None
        self.needed: Signal[[]] = Signal()
        """It is about to be read or closed, so add what has been held back."""

    def add(self, record: _Entry) -> None:
        self._pending.append(record)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._flush)

    async def calls(self, query: CallQuery) -> list[CallRecord]:
        sql = f"SELECT * FROM calls WHERE {_MATCHES} ORDER BY rowid DESC LIMIT :limit"
        rows = await self._select(sql, _bound(query))
        return [_record(CallRecord, row) for row in rows]

    async def buckets(self, query: CallQuery, seconds: float) -> list[CallBucket]:
        sql = f"""SELECT CAST(time / :span AS INTEGER) * :span AS start, count(*),
            sum(outcome NOT IN ('ok', 'cancelled')), avg(milliseconds)
            FROM calls WHERE {_MATCHES} GROUP BY start ORDER BY start"""
        rows = await self._select(sql, _bound(query) | {"span": max(float(seconds), 1.0)})
        return [CallBucket(*row) for row in rows]

    async def costs(self, since: float) -> list[CostPoint]:
        """Oldest first, from the one that held at `since`."""
        sql = """SELECT * FROM costs WHERE time >= coalesce(
            (SELECT max(time) FROM costs WHERE time <= :since), 0) ORDER BY time"""
        return [CostPoint(*row) for row in await self._select(sql, {"since": since})]

    async def usage(self, since: float) -> dict[str, dict[str, int]]:
        sql = "SELECT server, tool, sum(calls) FROM usage WHERE day >= :day GROUP BY server, tool"
        counts: dict[str, dict[str, int]] = {}
        for server, tool, calls in await self._select(sql, {"day": since // _DAY}):
            counts.setdefault(server, {})[tool] = calls
        return counts

    async def last_calls(self) -> dict[str, float]:
        """When each caller last called. A released version wrote `Hermes`."""
        sql = "SELECT lower(client), max(time) FROM calls GROUP BY lower(client)"
        return dict(await self._select(sql, {}))

    async def timeline(self, server: str, kind: str) -> list[Happening]:
        sql = """SELECT * FROM happenings WHERE :server IN ('', server) AND :kind IN ('', kind)
            ORDER BY rowid DESC LIMIT 1000"""
        return [
            _record(Happening, row)
            for row in await self._select(sql, {"server": server, "kind": kind})
        ]

    async def clear(self) -> None:
        tables = "calls", "happenings", "usage", "costs"
        script = "".join(f"DELETE FROM {each}; " for each in tables) + "VACUUM;"
        await self._run(lambda: self._open().executescript(script))

    async def close(self) -> None:
        await self._run(self._close)
        self._thread.shutdown()

    async def _select(self, sql: str, values: dict[str, Any]) -> list[Any]:
        return await self._run(lambda: self._open().execute(sql, values).fetchall())

    async def _run(self, work: Callable[[], _T]) -> _T:
        self.needed.emit()
        self._flush()
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        except (sqlite3.Error, OSError) as error:
            raise PanelError(
                say(
                    "The activity record cannot be read",
                    "Free some disk space, or stop the service and move {path} away.",
                    detail=str(error),
                    path=self._home.data / "activity.db",
                )
            ) from error

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._pending:
            batch, self._pending = self._pending, []
            self._thread.submit(self._write, batch)

    def _write(self, batch: Sequence[_Entry]) -> None:
        calls = [_row(each) for each in batch if isinstance(each, CallRecord)]
        used = [
            (each.server, each.tool, int(each.time // _DAY))
            for each in batch
            if isinstance(each, CallRecord) and each.outcome is not Outcome.REFUSED
        ]
        happenings = [_row(each) for each in batch if isinstance(each, Happening)]
        costs = [(each.time, each.tokens) for each in batch if isinstance(each, CostPoint)]
        try:
            with self._open() as database:
                database.executemany("INSERT INTO costs VALUES (?,?)", costs)
                database.executemany("INSERT INTO calls VALUES (?,?,?,?,?,?,?,?,?,?)", calls)
                database.executemany("INSERT INTO happenings VALUES (?,?,?,?,?)", happenings)
                count = (
                    "INSERT INTO usage VALUES (?,?,?,1) ON CONFLICT DO UPDATE SET calls = calls + 1"
                )
                database.executemany(count, used)
                _prune(database, len(calls))
        except (sqlite3.Error, OSError) as error:
            logger.warning("%d activity records were lost: %s", len(batch), error)

    def _close(self) -> None:
        if self._database:
            self._database.close()

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            with contextlib.ExitStack() as on_failure:
                database = sqlite3.connect(self._home.private_folder() / "activity.db")
                on_failure.callback(database.close)
                if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                    raise sqlite3.DatabaseError("A newer Hermes Desktop wrote it.")
                database.executescript(f"PRAGMA secure_delete = ON; {_SCHEMA}")
                database.execute("DELETE FROM usage WHERE day < strftime('%s') / ? - 400", (_DAY,))
                database.commit()
                on_failure.pop_all()
            self._database = database
        return self._database


def _prune(database: sqlite3.Connection, new_calls: int) -> None:
    for table in ("calls", "happenings", "costs"):
        newest = f"(SELECT max(rowid) FROM {table})"
        database.execute(f"DELETE FROM {table} WHERE rowid <= {newest} - ?", (KEPT_ROWS,))
    database.execute(
        """UPDATE calls SET arguments = '', result = '' WHERE (arguments != '' OR result != '')
        AND rowid BETWEEN (SELECT max(rowid) FROM calls) - :kept - :new
            AND (SELECT max(rowid) FROM calls) - :kept""",
        {"kept": KEPT_PAYLOADS, "new": new_calls},
    )


def _row(record: CallRecord | Happening) -> tuple[object, ...]:
    """The last field of both is a message, which is kept as JSON."""
    *plain, cause = vars(record).values()
    return *plain, cause and msgspec.json.encode(cause).decode()


def _record(kind: type[_Record], row: Sequence[Any]) -> _Record:
    values = (*row[:-1], row[-1] and msgspec.json.decode(row[-1]))
    return msgspec.convert(dict(zip(kind.__dataclass_fields__, values, strict=True)), kind)


def _bound(query: CallQuery) -> dict[str, Any]:
    return vars(query) | {"outcome": query.outcome or ""}
