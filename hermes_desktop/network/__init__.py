"""The one HTTP client set-up: proxy, TLS trust and timeouts, from a given environment."""
