"""Running the readers: finding what changed, redacting it, and storing it with a note of how far we got."""
