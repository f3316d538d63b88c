"""Keeping the running servers equal to the config."""
