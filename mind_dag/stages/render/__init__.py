"""What agents and people are shown, as rows of `documents`."""
