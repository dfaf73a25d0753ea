"""A trap that has stopped happening fades, whichever judge found it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import polars as pl

from mind_dag.stages.extract.habits.errors import is_everyday, missing_program, shape_of
from mind_dag.stages.extract.habits.shell import bare_commands
from mind_dag.stages.kinds import OBSERVED
from mind_dag.stages.memory.reasons import Note, NoteKind
from mind_dag.stages.memory.synthesis import Memory
from mind_dag.stages.tables import Tables

# Later conversations in which the trap was neither met nor walked round.
QUIET_THREADS = 30
_WORTH_LEFT = 0.2
_COLUMNS = ["action_id", "thread_id", "ts", "position", "command", "outcome", "error", "failed"]


def fade_traps(tables: Tables, project: str, memories: Sequence[Memory]) -> None:
    traps = [m for m in memories if m.best.facet_type == "gotcha" and m.best.origin == OBSERVED and not m.confirmed]
    if not (traps := [trap for trap in traps if trap.status in ("active", "candidate") and not trap.pinned]):
        return
    runs = tables.read("actions", [project], columns=_COLUMNS, where=pl.col("command").is_not_null())
    runs = runs.sort("ts", "position", "action_id")
    failures = runs.filter("failed").select("ts", "command", "error").rows()
    for trap in traps:
        cited = runs.filter(pl.col("action_id").is_in([statement.event_id for statement in trap.statements]))
        if cited["failed"].any() and _has_stopped(runs, failures, cited):
            trap.status, trap.note = "candidate", Note(NoteKind.STOPPED)
            trap.worth = round(trap.worth * _WORTH_LEFT, 3)


def _has_stopped(runs: pl.DataFrame, failures: list[tuple[datetime, str, str | None]], cited: pl.DataFrame) -> bool:
    """The command has since worked as it was, or many conversations have had no need of the way round."""
    met = cited.filter("failed")
    shapes = {shape for error in met["error"] for shape in _shapes(error)}
    failing = set(map(bare_commands, met["command"]))
    ways_round = set(map(bare_commands, cited.filter(~pl.col("failed"))["command"])) - failing
    last = next(
        ts
        for ts, command, error in reversed(failures)
        if not shapes.isdisjoint(_shapes(error)) or (not shapes and bare_commands(command) in failing)
    )
    # In the conversation that met it, a success is the work of whatever the agent did about it.
    later = runs.filter(pl.col("ts").min().over("thread_id") > last)
    threads = later["thread_id"].unique(maintain_order=True).to_list()
    absent = set(filter(None, map(missing_program, shapes)))
    words = [*absent, *(commands[-1][0] for commands in failing | ways_round if commands)]
    alike = later.filter((pl.col("outcome") == "ok") & pl.col("command").str.contains_any(words))
    walked_round: set[str] = set()
    for thread, command in alike.select("thread_id", "command").iter_rows():
        if (commands := bare_commands(command)) in ways_round:
            walked_round.add(thread)
        elif thread not in walked_round and (commands in failing or (len(commands) == 1 and commands[0][0] in absent)):
            return True
    return len(threads) >= QUIET_THREADS and walked_round.isdisjoint(threads[-QUIET_THREADS:])


def _shapes(error: str | None) -> Iterator[str]:
    return filter(None, (shape_of(line) for line in (error or "").split("\n") if not is_everyday(line)))
