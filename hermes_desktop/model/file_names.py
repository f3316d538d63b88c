"""The name of a server's files under `desktop/`."""

import hashlib
import re


def file_stem(server: str) -> str:
    """Readable, and distinct even where the file system ignores case."""
    digest = hashlib.sha256(server.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', server)[:40]}-{digest}"
