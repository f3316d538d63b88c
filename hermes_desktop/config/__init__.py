"""Hermes' files: reading and careful editing."""
