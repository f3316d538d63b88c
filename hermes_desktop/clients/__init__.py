"""Other apps' MCP config files."""
