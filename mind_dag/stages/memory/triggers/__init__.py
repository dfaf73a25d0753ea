"""Triggers: what an agent does when it breaks a memory. They are data, and only ever matched."""
