"""The turns to be analysed, each with its chunk: its thread, or for mail and messages its day."""

import polars as pl

from mind_dag.sources.channels import PERSONAL, WRITTEN
from mind_dag.stages.extract.turns import Turn
from mind_dag.stages.kinds import KINDS, Kind
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD, Row

_PREVIOUS_CHARACTERS = 400


def typed_turns(snapshot: Snapshot, shards: list[str]) -> list[Row]:
    """Only the owner's own words, each with the end of the agent's reply before it."""
    spoken = pl.col("role").is_in(["user", "assistant"]) & ~pl.col("source").is_in(WRITTEN)
    columns = ["event_id", "source", "thread_id", "project", "ts", "position", "role", "text", SHARD]
    events = snapshot.read("raw_events", shards, columns=columns, where=spoken).sort(
        "thread_id", "position", "ts", "event_id"
    )
    reply = pl.when(pl.col("role") == "assistant").then(pl.col("text").str.tail(_PREVIOUS_CHARACTERS))
    turns = events.with_columns(previous=reply.shift().over(SHARD, "thread_id").fill_null(""))
    return turns.filter(pl.col("role") == "user").to_dicts()


def as_turn(row: Row) -> Turn:
    return Turn(row["event_id"], row["text"], row["previous"])


def chunk_of(row: Row) -> str:
    return f"day:{row['ts'].astimezone().date()}" if row["source"] in PERSONAL else str(row["thread_id"])


def kinds_for(row: Row) -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.personal or row["source"] not in PERSONAL]
