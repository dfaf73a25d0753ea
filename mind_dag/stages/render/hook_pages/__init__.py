"""What hooks hand to an agent, rendered ahead of time."""
