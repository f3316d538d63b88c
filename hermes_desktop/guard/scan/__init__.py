"""Finds text in a server's definitions that tries to steer the model. Offline and linear."""

from hermes_desktop.guard.scan.scanner import scan_item, scan_tools

__all__ = ["scan_item", "scan_tools"]
