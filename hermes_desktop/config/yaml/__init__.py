"""YAML text as a tree with positions, and changing single values in place."""
