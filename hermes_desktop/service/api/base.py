"""What the parts of one control session share."""

import asyncio
from collections.abc import Callable, Mapping

from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.views import Update
from hermes_desktop.service.api.publisher import Publisher


class Desk:
    """One client's place at the service. Each area of the control API extends it."""

    def __init__(
        self,
        engine: Engine,
        editor: Editor,
        stopping: asyncio.Event,
        environ: Mapping[str, str],
        push: Callable[[Update], None],
    ) -> None:
        self._engine = engine
        self._context = engine.context
        self._editor = editor
        self._stopping = stopping
        self._environ = environ
        self._push = push
        self._publisher: Publisher | None = None
        self._approvals_only = False

    def flush(self) -> None:
        if self._publisher:
            self._publisher.flush()

    def leave(self) -> None:
        if self._publisher:
            self._publisher.close()
        self._engine.look_away(self)
        self._context.questions.remove_answerer(self)
