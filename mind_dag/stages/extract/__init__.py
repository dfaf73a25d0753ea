"""What is worth keeping: entities from notes, facets from typed turns, habits from actions."""
