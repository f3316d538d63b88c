"""All servers together: the config, the tool registry and the call path."""
