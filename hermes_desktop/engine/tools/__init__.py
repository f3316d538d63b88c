"""Who may use what (`access`), what one caller sees (`catalog`), names, pins and review."""
