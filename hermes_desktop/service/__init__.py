"""The service process: the control API and the gateway that relays reach."""
