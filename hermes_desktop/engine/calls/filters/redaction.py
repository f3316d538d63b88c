"""Filter: keeping secrets out of all but the result that the caller asked for."""

from hermes_desktop.engine.calls.results import Output, OutputKind
from hermes_desktop.model.messages import Json
from hermes_desktop.vault.redaction import Redactor


class RedactionFilter:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact

    def __call__(self, output: Output) -> Json:
        if output.kind is OutputKind.RESULT:
            return output.body
        # A notice holds a URI, which the agent must be able to match.
        return dict(self._redact.deep(output.body, known_only=output.kind is OutputKind.NOTICE))
