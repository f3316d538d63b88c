"""Filter: keeping secrets out of all but the result that the caller asked for."""

from hermes_desktop.engine.calls.links import links_in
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
        body = dict(self._redact.deep(output.body, known_only=output.kind is OutputKind.NOTICE))
        if output.kind is OutputKind.ERROR:
            # A link's one-time token looks like a credential. Only the user's secrets are masked.
            links = (links_in(each.get("data")) for each in (output.body, body))
            for sent, shown in zip(*links, strict=False):
                for key in ("url", "elicitationId"):
                    if isinstance(sent.get(key), str):
                        shown[key] = self._redact.known(sent[key])
        return body
