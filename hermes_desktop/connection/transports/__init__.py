"""The ways to reach a server: stdio, Streamable HTTP, SSE and WebSocket."""
