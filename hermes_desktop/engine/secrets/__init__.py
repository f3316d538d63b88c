"""The secrets that `${keyring:KEY}` refers to."""
