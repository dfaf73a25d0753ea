"""Where work stands on each branch. Hooks import `choosing`, so this file imports nothing."""
