"""Whether memory works: how often the owner repeated a known line, and which lines keep being broken."""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl

from mind_dag.stages.memory.reasons import OmissionKind
from mind_dag.stages.memory.review import in_scope, is_observation, list_memories
from mind_dag.store import Snapshot
from mind_dag.store.rows import MemoryRow

WEEKS = 4
PERIOD = timedelta(weeks=WEEKS)
_OFTEN, _NAMED = 2, 5


class Broken(NamedTuple):
    memory: MemoryRow
    said_again: int
    # By the hook before a command, and by the one after a failure.
    stopped: int
    failed: int


def known_repeats(snapshot: Snapshot, project: str | None, until: datetime) -> pl.DataFrame:
    """In the period that ends then."""
    during = pl.col("ts").is_between(until - PERIOD, until, closed="right")
    return snapshot.read("repeats", where=in_scope(project) & pl.col("known") & during)


def often_broken(
    snapshot: Snapshot, project: str | None, repeats: pl.DataFrame, stops: Counter[str], failures: Counter[str]
) -> list[Broken]:
    """Worst first."""
    said = Counter(repeats["memory_id"])
    lines = [
        Broken(memory, *(counts[memory["memory_id"]] for counts in (said, stops, failures)))
        for memory in list_memories(snapshot, project, ("active", "candidate"))
    ]
    return sorted((line for line in lines if sum(line[1:]) >= _OFTEN), key=lambda line: -sum(line[1:]))[:_NAMED]


def advice(line: Broken) -> str:
    memory, name = line.memory, line.memory["memory_id"]
    reword = f'`mind review --edit {name} "TEXT"`'
    if memory["status"] == "candidate":
        return f"Agents are not told it yet: `mind review --accept {name}`."
    if line.stopped > max(line.said_again, line.failed):
        return f"Enforce it with `mind triggers {name} --set strict`; or, if the stops are wrong, `--set off`."
    if is_observation(memory):
        return f"Mend the cause, or put the line in the shared file: `mind review --accept {name}`."
    if memory["omitted_kind"] in (OmissionKind.STATED, OmissionKind.WRITTEN):
        return f"It is in {memory['omitted_for']} already. Say there when it applies, and name the command or path."
    if memory["omitted"]:
        return f"Agents are not told it, since {memory['omitted']}. See `mind why {name}`."
    if not memory["pinned"]:
        return (
            f"Put it first with `mind pin {name}`, or name the command or path, so that a hook can check it: {reword}."
        )
    return f"Name the command or path, so that a hook can check it: {reword}."
