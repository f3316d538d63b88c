"""The control API, its client, and starting the service."""
