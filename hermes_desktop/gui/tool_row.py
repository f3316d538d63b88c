"""A tool as a row of a list."""

from hermes_desktop.gui.evidence import change_word
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.views import ToolView


def tool_row(tool: ToolView) -> Row:
    chips = (
        (tool.barred, tr("barred"), Tone.WARN),
        (tool.held, tr("held"), Tone.WARN),
        (tool.flagged, tr("flagged"), Tone.BAD),
        (tool.accepted, tr("accepted"), Tone.MUTED),
        (tool.change, change_word(tool.change) if tool.change else "", Tone.MUTED),
        (tool.destructive, tr("destructive"), Tone.WARN),
        (tool.ask, tr("asks first"), Tone.INFO),
        (tool.helper, tr("helper"), Tone.MUTED),
        (tool.read_only and not tool.helper, tr("read-only"), Tone.MUTED),
    )
    return Row(
        tool.name,
        (Run(tool.description.strip()[:400], Tone.MUTED),),
        tuple(Run(word, tone) for applies, word, tone in chips if applies),
        tool.switched_on,
        minor_chips=not any(
            (
                tool.barred,
                tool.held,
                tool.flagged,
                tool.change,
                tool.destructive,
                tool.ask,
                tool.accepted,
            )
        ),
    )
