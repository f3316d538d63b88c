"""A path without its links. The relay imports this."""

from __future__ import annotations

import os


def real_path(path: os.PathLike[str] | str) -> str:
    try:
        return os.path.realpath(path)
    except OSError:  # Only on Windows: some drives cannot tell, nor can Wine for a long path.
        return os.path.abspath(path)
