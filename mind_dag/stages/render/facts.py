"""Gathering what the tables know of each project, ready to be worded."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from mind_dag.stages.extract.entities import TELLABLE
from mind_dag.stages.memory.frames import USER_SHARD
from mind_dag.stages.render.agreement import agreeing, banned_programs, runs_one_of, unopposed
from mind_dag.store import Snapshot
from mind_dag.store.rows import EntityRow, HabitRow, HandoverRow, MemoryRow, ProjectStateRow, SessionRow, rows_of


@dataclass
class Facts:
    memories: list[MemoryRow] = field(default_factory=list)
    entities: list[EntityRow] = field(default_factory=list)
    habits: list[HabitRow] = field(default_factory=list)
    sessions: list[SessionRow] = field(default_factory=list)
    project_state: list[ProjectStateRow] = field(default_factory=list)
    handovers: list[HandoverRow] = field(default_factory=list)
    # The owner's words behind each memory.
    quotes: dict[str, list[str]] = field(default_factory=dict)


def users_memories(snapshot: Snapshot) -> list[MemoryRow]:
    """What the owner wants everywhere."""
    told = (pl.col("status") == "active") & pl.col("omitted").is_null()
    return rows_of(snapshot.read("memories", [USER_SHARD], where=told).sort("memory_id"), MemoryRow)


def gather(snapshot: Snapshot, projects: list[str]) -> dict[str, Facts]:
    facts: dict[str, Facts] = defaultdict(Facts)
    for table, where, order in (
        ("memories", pl.col("status") == "active", ["memory_id"]),
        ("entities", TELLABLE, ["day", "source_line", "entity_id"]),
        ("habits", None, ["threads", "runs", "command", "folder"]),
        ("sessions", None, ["started_at"]),
        ("project_state", None, ["event_id"]),
        ("handovers", pl.col("state") != "passing", ["ended_at", "thread_id"]),
    ):
        for row in snapshot.read(table, projects, where=where).sort(order).iter_rows(named=True):
            getattr(facts[row["project"]], table).append(row)
    said = snapshot.read("evidence", projects, where=pl.col("origin") == "user")
    quotes = dict(said.group_by("memory_id").agg("quote").iter_rows())
    of_user = users_memories(snapshot)
    for known in facts.values():
        known.quotes = quotes
        known.memories, known.entities = agreeing(unopposed(known.memories, of_user), known.entities)
        banned = banned_programs(known.memories) if known.habits else set()
        known.habits = [
            habit for habit in known.habits if not runs_one_of(habit["instead"] or habit["command"], banned)
        ]
    return facts
