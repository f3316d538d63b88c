"""Changes to the config, which take effect before they are reported as done."""
