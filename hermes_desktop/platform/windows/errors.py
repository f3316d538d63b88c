"""pywin32's errors, which are no `OSError`s."""

import contextlib
import sys
from collections.abc import Iterator

assert sys.platform == "win32"

import pywintypes


@contextlib.contextmanager
def as_os_error(path: str | None = None) -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror, path, error.winerror) from error
