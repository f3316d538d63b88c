"""The Warnings page."""
