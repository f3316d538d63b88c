"""What happened: calls, changes of state, protocol messages, and what tools cost."""
