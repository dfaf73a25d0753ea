"""Stand-ins for `typing` and `pathlib`, for the modules that the hook before a command imports.

That hook may take 2.5 times as long as Python's own start. Importing those two, and making named tuples, takes about
half of what that leaves.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from pathlib import Path
    from typing import Self, dataclass_transform
    from typing import TypedDict as TypedDict
else:
    TypedDict = dict

    def dataclass_transform(**options):
        return lambda kind: kind


@dataclass_transform(frozen_default=True)
class Record:
    """Its fields are its annotations, as in a named tuple. Equal only to itself."""

    def __init__(self, *values: object, **named: object) -> None:
        kind = type(self).__mro__[-3]  # a class below it may add methods, but no fields
        fields = kind.__annotations__
        defaults = {name: value for name, value in vars(kind).items() if name in fields}
        vars(self).update(defaults, **dict(zip(fields, values, strict=False)), **named)
        if len(values) > len(fields) or vars(self).keys() != fields.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(fields)}")

    def _replace(self, **changed: object) -> Self:
        return type(self)(**vars(self) | changed)


def as_path(path: os.PathLike[str] | str) -> Path:
    from pathlib import Path

    return Path(path)


def user_folder() -> Path:
    return as_path("~").expanduser()
