"""What a check looks at, and what it reports."""

import contextlib
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mind_dag.core.errors import MindError
from mind_dag.stages.run import Run
from mind_dag.store import Damage, Snapshot, Store


class Finding(Struct, frozen=True):
    status: Literal["ok", "warning", "failure"]
    message: str
    remedy: str | None = None
    area: str = ""
    check: str = ""


def ok(message: str) -> Finding:
    return Finding("ok", message)


def warning(message: str, remedy: str) -> Finding:
    return Finding("warning", message, remedy)


def failure(message: str, remedy: str) -> Finding:
    return Finding("failure", message, remedy)


class Subject:
    """A part is None when it is broken. One check says why, and those that need the part pass over it."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.store = Store(home)

    @cached_property
    def run(self) -> Run | None:
        with contextlib.suppress(MindError):
            return Run(self.home, embed=False, consult=False)
        return None

    @cached_property
    def damage(self) -> list[Damage]:
        return self.store.snapshot().damage()

    @cached_property
    def snapshot(self) -> Snapshot | None:
        with contextlib.suppress(MindError):
            return None if self.damage else self.store.snapshot()
        return None


Check = Callable[[Subject], Iterable[Finding]]
