"""Reading parsed documents whose shape cannot be trusted."""

from __future__ import annotations

# The hook before a command imports this, and `typing` would add a fifth to its time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What every JSON and TOML parser in use raises for bad input. They all recurse, and give up on deep nesting.
MALFORMED = (ValueError, RecursionError)


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
