"""One server: transports, supervisor, breaker, OAuth, sampling."""
