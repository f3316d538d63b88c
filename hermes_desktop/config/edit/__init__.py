"""Changes to the config that lose nothing, and their undo."""
