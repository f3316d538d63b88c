"""Secrets: the keyring and redaction."""
