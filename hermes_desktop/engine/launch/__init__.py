"""From an entry as typed to a process to start or an address to dial."""
