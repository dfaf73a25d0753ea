"""Slow work cut into chunks that other machines can do, and taking in what they made."""
