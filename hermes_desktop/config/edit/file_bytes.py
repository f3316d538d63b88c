"""From the config's bytes to its new bytes. Those that an edit does not touch never change.

Every file that is not Unicode is read as one code page with a character to a byte. So text in
another one, such as GBK, may look wrong here, but goes back to the disk exactly as it came.
"""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from hermes_desktop.config.edit.backups import Backup
from hermes_desktop.config.edit.undo import revert
from hermes_desktop.config.read.reader import parse
from hermes_desktop.model.codes import Code
from hermes_desktop.model.encoding import Encoding, decode
from hermes_desktop.model.messages import PanelError, say

Edit = Callable[[str], str]

CODE_PAGE = "cp1252"
_NOT_WESTERN = re.compile(r"[^\x00-\x7f]{3}")
"""The file's real code page is then another, in which é would be written differently."""
_UNWRITABLE = say(
    "The new text cannot be written, because the config file is not saved as UTF-8",
    "The file is unchanged. Save it as UTF-8 in your editor, then try again.",
    code=Code.CONFIG,
)


@dataclass(frozen=True)
class Rewrite:
    before: str
    after: str
    encoding: Encoding
    data: bytes

    @property
    def texts(self) -> tuple[str, str]:
        return self.before, self.after


def read_config(data: bytes) -> tuple[str, Encoding]:
    return decode(data, CODE_PAGE)


def edited(data: bytes, edit: Edit) -> Rewrite:
    change = _rewrite(*read_config(data), edit)
    in_doubt = change.encoding.name == CODE_PAGE and _NOT_WESTERN.search(change.before)
    if in_doubt and not "".join(Counter(change.after) - Counter(change.before)).isascii():
        raise PanelError(_UNWRITABLE)
    return change


def undone(data: bytes, backup: Backup) -> Rewrite:
    text, encoding = _read_as_then(data, backup)
    change = _rewrite(text, encoding, lambda now: revert(now, backup.before, backup.after))
    converted = backup.encoding and backup.encoding.name == CODE_PAGE != encoding.name
    if converted and not "".join(set(change.after) - set(text)).isascii():
        raise PanelError(  # The code page was only assumed, so these may be the wrong letters.
            say(
                "The last change cannot be undone, because the file's encoding has changed since",
                "Nothing was changed. Edit the config file by hand.",
                code=Code.UNDO,
            )
        )
    return change


def _read_as_then(data: bytes, backup: Backup) -> tuple[str, Encoding]:
    """The edit may have removed the very letters by which the encoding shows."""
    text, encoding = read_config(data)
    for reading in (backup.after, text):
        with suppress(UnicodeEncodeError):
            if backup.encoding and backup.encoding.encode(reading) == data:
                return reading, backup.encoding
    return text, encoding


def _rewrite(before: str, encoding: Encoding, edit: Edit) -> Rewrite:
    parse(before)
    after = edit(before)
    parse(after)
    try:
        return Rewrite(before, after, encoding, encoding.encode(after))
    except UnicodeEncodeError:
        raise PanelError(_UNWRITABLE) from None
