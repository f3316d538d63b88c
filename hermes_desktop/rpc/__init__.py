"""JSON-RPC over a byte stream."""
