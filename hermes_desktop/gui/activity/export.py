"""Calls as CSV that a spreadsheet neither runs nor converts."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime

from hermes_desktop.model.activity import CallRecord

_WORDS = ("client", "server", "tool", "outcome", "error", "arguments", "result")
_CONVERTED = re.compile(
    r"(?i)(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s./-]*\d"
)


def as_text(cell: str) -> str:
    """An apostrophe goes before whatever could be read as a formula, a number or a date."""
    harmless = not cell or (cell[0].isalpha() and not _CONVERTED.match(cell))
    return cell if harmless else f"'{cell}"


def exported(calls: Iterable[CallRecord]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(("time", "milliseconds", *_WORDS))
    for call in calls:
        time = datetime.fromtimestamp(call.time).astimezone().isoformat(timespec="milliseconds")
        cells = time, f"{call.milliseconds:.1f}", *(str(getattr(call, name)) for name in _WORDS)
        writer.writerow(map(as_text, cells))
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read UTF-8.
