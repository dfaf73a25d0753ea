"""Gathering what the tables know of each project, ready to be worded."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from mind_dag.hosts import EDIT_TOOLS
from mind_dag.stages.extract.entities import SURE
from mind_dag.stages.extract.habits.stage import roots_of
from mind_dag.stages.extract.sensitive import touches_private_life
from mind_dag.stages.render.agreement import agreeing, banned_programs, runs_one_of
from mind_dag.store import Snapshot
from mind_dag.store.rows import EntityRow, HabitRow, MemoryRow, ProjectStateRow, SessionRow

_THREADS_CONSIDERED = 5


@dataclass
class LastWork:
    ended_at: datetime
    title: str | None
    branch: str | None
    files: list[str]
    recap: str | None


@dataclass
class Facts:
    memories: list[MemoryRow] = field(default_factory=list)
    entities: list[EntityRow] = field(default_factory=list)
    habits: list[HabitRow] = field(default_factory=list)
    sessions: list[SessionRow] = field(default_factory=list)
    project_state: list[ProjectStateRow] = field(default_factory=list)
    last_work: LastWork | None = None


def gather(snapshot: Snapshot, projects: list[str]) -> dict[str, Facts]:
    facts: dict[str, Facts] = defaultdict(Facts)
    for table, where, order in (
        ("memories", pl.col("status") == "active", ["memory_id"]),
        ("entities", pl.col("confidence") >= SURE, ["day", "source_line", "entity_id"]),
        ("habits", None, ["threads", "runs", "command", "folder"]),
        ("sessions", None, ["started_at"]),
        ("project_state", None, ["event_id"]),
    ):
        for row in snapshot.read(table, projects, where=where).sort(order).iter_rows(named=True):
            getattr(facts[row["project"]], table).append(row)
    for known in facts.values():
        known.memories, known.entities = agreeing(known.memories, known.entities)
        banned = banned_programs(known.memories) if known.habits else set()
        known.habits = [
            habit for habit in known.habits if not runs_one_of(habit["instead"] or habit["command"], banned)
        ]
    threads = snapshot.read("threads", where=pl.col("turn_count") > 0).select("thread_id", "title", "branch")
    relevant = (pl.col("role") == "user") | (pl.col("kind") == "recap")
    events = snapshot.read("raw_events", projects, where=relevant).join(threads, on="thread_id")
    actions = snapshot.read("actions", projects)
    by_project = actions.partition_by("project", as_dict=True)
    for key, own in events.partition_by("project", as_dict=True).items():
        facts[str(key[0])].last_work = _last_work(str(key[0]), own, by_project.get(key, actions.clear()))
    return facts


def _last_work(project: str, events: pl.DataFrame, actions: pl.DataFrame) -> LastWork | None:
    """The latest conversation that left something to continue from. A passing question does not."""
    roots, events = roots_of(project, actions), events.sort("ts", "position", "event_id")
    latest = events.filter(pl.col("role") == "user")["thread_id"].reverse().unique(maintain_order=True)
    for thread in latest.head(_THREADS_CONSIDERED):
        said = events.filter(pl.col("thread_id") == thread).to_dicts()
        done = actions.filter(pl.col("thread_id") == thread).sort("ts", "position", "action_id")
        edits = done.filter(pl.col("tool").is_in(EDIT_TOOLS) & (pl.col("outcome") == "ok"))
        edits = edits.filter(~pl.col("file").str.contains("REDACTED"))
        files = Counter(filter(None, (roots.relative(file, cwd) for file, cwd in edits["file", "cwd"].iter_rows())))
        last = said[-1]
        # A recap says what comes next, so it is out of date once the user has spoken again.
        recap = last["text"] if last["kind"] == "recap" else None
        if touches_private_life("\n".join(filter(None, (last["title"], recap, last["branch"])))):
            continue  # a private errand that was run from this folder
        if files or recap or (last["title"] and len(said) + done.height > 3):
            ended_at = max([event["ts"] for event in said if event["role"] == "user"])
            return LastWork(ended_at, last["title"], last["branch"], [name for name, _ in files.most_common()], recap)
    return None
