"""Errors, files, git, text, redaction and the paths under MIND_HOME, with no knowledge of the rest."""
