"""What an edit of the config means for our entries in other apps."""

import asyncio
from functools import partial

from hermes_desktop.config.read.reader import parse
from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.apps import ServerMove
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.views import EditResult
from hermes_desktop.service.api.client_variables import ClientVariables


def moves_of_undo(engine: Engine) -> list[ServerMove]:
    """Blocks. Empty if it cannot tell, in which case `undo` itself says what is wrong."""
    try:
        before, after = (parse(text).servers for text in engine.config.file.undo(preview=True))
    except (PanelError, OSError):
        return []
    gone = [name for name in before if name not in after]
    back = [name for name in after if name not in before]
    if len(gone) == len(back) == 1:
        return [ServerMove(gone[0], back[0], by_undo=True)]
    return [
        *(ServerMove(name, None, by_undo=True) for name in gone),
        *(ServerMove(None, name, by_undo=True) for name in back),
    ]


async def with_other_apps(
    engine: Engine, variables: ClientVariables, edit: EditResult, move: ServerMove, preview: bool
) -> EditResult:
    """Let the other apps follow an edit that has been made, or add them to its preview."""
    # Late, since other apps' parsers would slow every start of the service.
    from hermes_desktop.engine.editing.following_apps import plan

    planned = await variables.lend(partial(plan, engine.home, move))
    apps = planned.preview() if preview else await asyncio.to_thread(planned.apply)
    notes = (note.cleaned(engine.redact) for note in apps.notes)
    diff = "\n".join(filter(None, (edit.diff, engine.redact(apps.diff))))
    return EditResult(diff, (*edit.notes, *notes))
