"""Dialogs. None runs a nested event loop, which would wedge the other tasks."""
