"""Filter: the policy's limit on the size of an image."""

from collections.abc import Callable

from hermes_desktop.engine.calls.results import Output, OutputKind
from hermes_desktop.engine.tools.refusals import Refused
from hermes_desktop.guard.policy import oversized_image
from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import Config


class ImageSizeFilter:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config

    def __call__(self, output: Output) -> Json:
        if output.kind in (OutputKind.RESULT, OutputKind.ERROR) and (
            refusal := oversized_image(self._config().policy, output.body)
        ):
            raise Refused(refusal)
        return output.body
