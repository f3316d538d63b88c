"""Keeping track of a server's processes, and ending them."""
