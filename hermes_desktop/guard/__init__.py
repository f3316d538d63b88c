"""Checks on servers and calls: scan, pins, malware, policy."""
