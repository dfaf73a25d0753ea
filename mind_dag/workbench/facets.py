"""Browsing facets: each with its turn, the memory that it joined, and the verdict on it."""

from dataclasses import dataclass

import polars as pl

from mind_dag.settings.verdicts import Quote, Verdict
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.rows import EventRow, FacetRow, MemoryRow, rows_of
from mind_dag.workbench.deciding import verdicts_by_quote


@dataclass(frozen=True)
class Filters:
    statuses: tuple[str, ...] = ("active", "candidate")
    facet_type: str | None = None
    project: str | None = None
    backend: str | None = None
    confidence: tuple[float, float] = (0, 1)
    words: str = ""


@dataclass(frozen=True)
class FacetInContext:
    facet: FacetRow
    turn: EventRow | None
    memory: MemoryRow | None
    verdict: Verdict | None


def matching(snapshot: Snapshot, filters: Filters) -> pl.DataFrame:
    """Surest first. A verdict changes neither the rows nor their order, so nothing moves under the pointer."""
    wanted = pl.col("status").is_in(filters.statuses) & pl.col("confidence").is_between(*filters.confidence)
    for column in ("facet_type", "project", "backend"):
        if value := getattr(filters, column):
            wanted &= pl.col(column) == value
    for word in filters.words.lower().split():
        wanted &= (pl.col("text") + " " + pl.col("quote")).str.to_lowercase().str.contains(word, literal=True)
    return snapshot.read("facets", where=wanted).sort("confidence", "ts", "facet_id", descending=True)


def in_context(run: Run, facets: pl.DataFrame) -> list[FacetInContext]:
    snapshot, verdicts = run.store.snapshot(), verdicts_by_quote(run)
    cited = pl.col("event_id").is_in(facets["event_id"].implode())
    events = snapshot.read("raw_events", facets["shard"].to_list(), where=cited)
    turns = {event["event_id"]: event for event in rows_of(events, EventRow)}
    joined = snapshot.read("evidence", columns=["facet_id", "memory_id"], where=cited).join(
        snapshot.read("memories"), on="memory_id"
    )
    # The project's own memory comes last, and so wins over the user-level echo of it.
    joined = joined.sort(~pl.col("memory_id").str.starts_with(PROMOTED))
    memories = dict(zip(joined["facet_id"], rows_of(joined.drop("facet_id"), MemoryRow), strict=True))
    return [
        FacetInContext(
            facet,
            turns.get(facet["event_id"]),
            memories.get(facet["facet_id"]),
            verdicts.get(Quote(facet["event_id"], facet["quote"])),
        )
        for facet in rows_of(facets, FacetRow)
    ]


def tally(run: Run) -> dict[str, int]:
    """Facets by status, and how many of them were `kept` and `rejected`."""
    facets = run.store.snapshot().read("facets", columns=["event_id", "quote", "status"])
    counts = dict.fromkeys(("active", "candidate", "doubtful", "kept", "rejected"), 0)
    verdicts = verdicts_by_quote(run)
    # A withdrawal proposes no line, so there is nothing to keep or reject.
    for event_id, quote, status in facets.filter(pl.col("status") != "withdrawal").iter_rows():
        counts[status] += 1
        if verdict := verdicts.get(Quote(event_id, quote)):
            counts["rejected" if verdict.action == "forget" else "kept"] += 1
    return counts


def backends(snapshot: Snapshot) -> list[str]:
    return snapshot.read("facets", columns=["backend"])["backend"].unique().sort().to_list()
