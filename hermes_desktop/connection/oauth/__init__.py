"""OAuth 2.1 logins, through the SDK. Only `hermes` can be imported without loading the SDK."""
