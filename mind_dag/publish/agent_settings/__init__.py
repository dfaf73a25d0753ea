"""Our entries in an agent's own settings files."""
