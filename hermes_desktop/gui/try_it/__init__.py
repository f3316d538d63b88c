"""Calling a tool, reading a resource or filling in a prompt, by hand."""
