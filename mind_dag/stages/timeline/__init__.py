"""Sessions, threads and days, derived from event times."""
