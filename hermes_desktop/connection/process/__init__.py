"""Ending the servers' processes when we cannot. `platform/` knows how to find them."""
