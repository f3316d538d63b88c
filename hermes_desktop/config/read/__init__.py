"""From the config's text to settings."""
