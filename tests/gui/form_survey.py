"""Building the form of every tool in a JSON Lines file; see `scripts/build-forms`."""

import contextlib
import json
import sys
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from hermes_desktop.gui.forms.fields import Field, JsonField
from hermes_desktop.gui.forms.form import SchemaForm
from hermes_desktop.model.messages import PanelError


def _build(line: bytes) -> Counter[str]:
    schema = json.loads(line).get("inputSchema")
    if schema is None:
        return Counter({"without a schema": 1})
    form = SchemaForm(schema)
    form.adjustSize()
    with contextlib.suppress(PanelError):  # Required fields are empty.
        form.value()
    fields = form.findChildren(Field)
    as_json = sum(type(each) is JsonField for each in fields)
    form.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return Counter({"forms built": 1, "fields": len(fields) - 1, "of them typed as JSON": as_json})


def survey(path: Path) -> int:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        print(f"{path} cannot be read: {error.strerror}", file=sys.stderr)
        return 1
    counts: Counter[str] = Counter({"forms built": 0, "failed": 0})
    for number, line in enumerate(lines, 1):
        try:
            counts.update(_build(line) if line.strip() else {})
        except Exception as error:  # noqa: BLE001 - any failure is what this looks for.
            print(f"Line {number}: {error!r}", file=sys.stderr)
            counts["failed"] += 1
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    application = QApplication(["build-forms", "-platform", "offscreen"])
    sys.exit(survey(Path(sys.argv[1])))
