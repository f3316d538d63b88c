"""OAuth logins."""
