"""The two kinds of step. A stage makes tables from tables; a task deals with the world outside the store."""

from collections.abc import Callable
from dataclasses import dataclass

from mind_dag.stages.run import Run


class Builder:
    """A function from `Run` and `Tables` to `Frames` or a `Plan`, and the tables that it gives."""

    def __init__(self, function: str, *tables: str) -> None:
        # Named rather than imported, so that a run with nothing to do loads no data frame library.
        self.function, self.tables = function, tables


@dataclass(frozen=True)
class Stage:
    name: str
    group: str
    description: str
    # Tables, or outputs by their stage's name. The builders can read these, their own tables, and nothing else.
    inputs: tuple[str, ...]
    # In order: each can read what the earlier ones gave.
    builders: tuple[Builder, ...]
    # Everything besides the inputs that the result depends on.
    settings: Callable[[Run], object] = lambda run: None
    # Raise it when the same inputs would now give another result.
    version: int = 1
    # Where its settings come from: sources, or tasks that prepare one.
    sources: tuple[str, ...] = ()

    @property
    def tables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(table for builder in self.builders for table in builder.tables))


@dataclass(frozen=True)
class Task:
    name: str
    group: str
    description: str
    # True means that it changed something that earlier steps read, so the pass starts over.
    work: Callable[[Run], bool | None]
    inputs: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    # A preview leaves these out.
    writes_files: bool = False
    # What it reads outside the store.
    sources: tuple[str, ...] = ()
    # Whoever asks Dagster for this stage alone gets the task done too.
    goes_with: str | None = None


Step = Stage | Task
