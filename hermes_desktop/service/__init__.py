"""The service process: the control API and the MCP face that relays reach."""
