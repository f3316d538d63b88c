"""Being at home on a desktop: tray, login, one window per home, and settings."""
