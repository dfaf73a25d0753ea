"""Reading parsed documents whose shape cannot be trusted."""

from typing import Any


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
