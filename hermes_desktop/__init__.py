"""A desktop control panel for the MCP servers of Hermes Agent.

Only the names in `__all__` are public. Every submodule is private and may change.
"""

from hermes_desktop.model.version import __version__

TYPE_CHECKING = False  # Importing `typing` would slow the start of every relay.
if TYPE_CHECKING:
    from hermes_desktop._api import (
        Event,
        Manager,
        PanelError,
        Resolution,
        Result,
        ServerStatus,
        SyncManager,
        Tool,
    )

__all__ = [
    "Event",
    "Manager",
    "PanelError",
    "Resolution",
    "Result",
    "ServerStatus",
    "SyncManager",
    "Tool",
    "__version__",
]


def __getattr__(name: str) -> object:
    """Load the API on first use, since every command and relay imports this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module("hermes_desktop._api"), name)
