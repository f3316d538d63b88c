"""The stretches of time that a view of the record can cover."""

from hermes_desktop.gui.text import tr

HOUR, DAY = 3600, 86_400


def periods(shortest: int, longest: int) -> dict[str, str]:
    """The options of a `Choice`, by their seconds."""
    words = {
        HOUR: tr("Last hour"),
        DAY: tr("Last 24 hours"),
        7 * DAY: tr("Last 7 days"),
        30 * DAY: tr("Last 30 days"),
        90 * DAY: tr("Last 90 days"),
    }
    return {str(each): text for each, text in words.items() if shortest <= each <= longest}
