"""MindMark: what an agent has, and what it can reach."""
