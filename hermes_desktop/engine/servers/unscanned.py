"""A stored inventory whose findings are an earlier scanner's, until it has been scanned anew."""

import asyncio
from dataclasses import dataclass

from hermes_desktop.engine.servers.inventory import Inventory


@dataclass(frozen=True, kw_only=True)
class Unscanned(Inventory):
    rescan: asyncio.Task[None]
