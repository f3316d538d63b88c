"""Whether a tool counts as reading or as writing, and why."""

from hermes_desktop.engine.servers.inventory import Inventory
from hermes_desktop.guard.difference import says_it_reads
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.views import Effect


def effect_of(tool: str, entry: ServerEntry, inventory: Inventory) -> Effect:
    if entry.writes.covers(tool):
        return Effect.WRITES_BY_USER
    if entry.reads.covers(tool):
        return Effect.READS_BY_USER
    if not says_it_reads(inventory.definition(tool)):
        return Effect.WRITES_UNMARKED
    change = inventory.changes.get(tool)
    return Effect.WRITES_RELABELLED if change and change.relabelled else Effect.READS_BY_SERVER
