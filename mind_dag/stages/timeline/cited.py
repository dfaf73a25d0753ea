"""Evidence is quoted from events, and from actions. Here an action is seen as an event, to cite both alike."""

from collections.abc import Collection

import polars as pl

from mind_dag.store import Snapshot
from mind_dag.store.rows import EventRow, rows_of
from mind_dag.store.schemas import SHARD, polars_schema

# The `kind` of an event that stands for an action.
ACTION = "action"


def cited_frame(snapshot: Snapshot, ids: Collection[str], shards: Collection[str] | None = None) -> pl.DataFrame:
    wanted = pl.Series(list(ids), dtype=pl.String).implode()
    events = snapshot.read("raw_events", shards if ids else [], where=pl.col("event_id").is_in(wanted))
    if events.height >= len(set(ids)):
        return events
    actions = snapshot.read("actions", shards, where=pl.col("action_id").is_in(wanted)).select(
        *("source", "thread_id", "ts", "position", "cwd", "project", SHARD),
        event_id="action_id",
        source_id="action_id",
        role=pl.lit("system"),
        kind=pl.lit(ACTION),
        author=pl.when("failed").then(pl.lit("a command that failed")).otherwise(pl.lit("a command")),
        text=pl.concat_str("command", "error", separator="\n", ignore_nulls=True),
        path=pl.lit(""),
    )
    return pl.concat([events, actions], how="diagonal").select(polars_schema("raw_events").names())


def cited_events(
    snapshot: Snapshot, ids: Collection[str], shards: Collection[str] | None = None
) -> dict[str, EventRow]:
    return {event["event_id"]: event for event in rows_of(cited_frame(snapshot, ids, shards), EventRow)}
