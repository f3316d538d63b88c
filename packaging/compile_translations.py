"""Compiles each `resources/translations/*.po` to the `.mo` that the window reads.

Every build runs this, an editable install's too, so no compiled file is committed.
"""

import io
import os
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

for source in (Path(__file__).parents[1] / "resources" / "translations").glob("*.po"):
    compiled = io.BytesIO()
    write_mo(compiled, read_po(io.BytesIO(source.read_bytes()), abort_invalid=True))
    # A window, or a test in another process, may be reading the old one.
    unfinished = source.with_suffix(f".{os.getpid()}.mo")
    unfinished.write_bytes(compiled.getvalue())
    unfinished.replace(source.with_suffix(".mo"))
