"""One record for each coding agent."""
