"""The Python API. Import its names from `hermes_desktop`."""

from hermes_desktop._api.manager import Manager
from hermes_desktop._api.sync import SyncManager
from hermes_desktop._api.values import Event, Result, ServerStatus, Tool
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.views import Resolution

__all__ = [
    "Event",
    "Manager",
    "PanelError",
    "Resolution",
    "Result",
    "ServerStatus",
    "SyncManager",
    "Tool",
]
