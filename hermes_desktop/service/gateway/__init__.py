"""What agents reach: the MCP server behind every relay."""
