"""What records use to tell a history file by its path."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def ending(*endings: str) -> Callable[[str], bool]:
    return lambda path: path.lower().endswith(endings)


def last_names(path: str) -> list[str]:
    """The last four parts of a path, the last first."""
    return [*path.rsplit(os.sep, 4)[::-1], "", "", ""][:4]
