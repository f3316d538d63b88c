"""Filter: cutting a log or progress message that is too long to be read by anyone."""

from hermes_desktop.engine.calls.results import Output, OutputKind
from hermes_desktop.model import limits
from hermes_desktop.model.messages import Json
from hermes_desktop.model.size import is_large
from hermes_desktop.vault.redaction import Redactor

_MOST_FIELDS = 12
_KNOWN_FIELDS = (
    *("level", "logger", "data", "_meta"),
    *("progressToken", "progress", "total", "message", "statusMessage"),
)


class NoticeSizeFilter:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact

    def __call__(self, output: Output) -> Json:
        if output.kind not in (OutputKind.LOG, OutputKind.PROGRESS) or not is_large(output.body):
            return output.body
        body = output.body
        keys = body if len(body) <= _MOST_FIELDS else filter(body.__contains__, _KNOWN_FIELDS)
        return {key: self._cut(body[key]) for key in keys}

    def _cut(self, value: object) -> object:
        if not is_large(value):
            return value
        # The redactor cuts, since a plain cut could leave half a secret.
        if isinstance(value, str):
            return self._redact.beginning(value, limits.NOTICE_CHARACTERS) + " [cut]"
        return self._redact.excerpt(value, limits.NOTICE_CHARACTERS) + " [cut]"
