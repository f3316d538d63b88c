"""Gate: "Pause all calls"."""

import contextlib

from hermes_desktop.engine.calls.live import LiveCalls
from hermes_desktop.engine.calls.request import Request
from hermes_desktop.engine.tools.access import ALLOW, Deny, Verdict
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.platform.files import JsonStore

_FORMAT = 1


def paused_message() -> Message:
    return say(
        "All calls are paused",
        "Resume them in the window, or with `hermes-desktop resume`.",
        model_advice="Nothing was run. Do not retry until the user has resumed them.",
        code=Code.PAUSED,
    )


class Pause:
    """A call is refused and not kept waiting: it could run long after its agent gave it up."""

    def __init__(self, home: Home, changes: Changes, live: LiveCalls) -> None:
        self._live = live
        self._store = JsonStore(home.data / "paused.json", _FORMAT)
        self._changes = changes
        self.on = False

    def __call__(self, request: Request) -> Verdict:
        return (
            Deny(paused_message()) if self.on and request.is_call and not request.sent_at else ALLOW
        )

    def restore(self) -> None:
        """Only the service does this, since no other host would hear of the resumption."""
        with contextlib.suppress(OSError):
            self.on = self._store.path.exists()

    def switch(self, on: bool) -> None:
        self.on = on
        if on:
            self._live.refuse_unsent(paused_message())
        self._changes.mark(PANEL, Aspect.VIEW)
        try:
            self._store.save({}) if on else self._store.delete()
        except OSError as error:
            title = "The change is made, but lasts only until the service ends"
            advice = "Check the disk's space and the file's permissions."
            raise PanelError(say(title, advice, detail=str(error))) from error
