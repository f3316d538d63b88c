"""`serve`: the conversations of Hermes as an MCP server."""
