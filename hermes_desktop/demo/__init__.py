"""Sample servers in a temporary home."""
