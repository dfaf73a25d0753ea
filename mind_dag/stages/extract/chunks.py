"""The turns to be analysed, each with its chunk: its thread, or for mail and messages its day."""

import polars as pl

from mind_dag.sources.channels import PERSONAL, WRITTEN
from mind_dag.stages.extract.turns import Turn
from mind_dag.stages.kinds import KINDS, Kind
from mind_dag.store import Snapshot
from mind_dag.store.rows import EventRow, rows_of
from mind_dag.store.schemas import SHARD

_PREVIOUS_CHARACTERS = 400


class TypedTurn(EventRow):
    # The end of the agent's reply before it.
    previous: str


def typed_turns(snapshot: Snapshot, shards: list[str]) -> list[TypedTurn]:
    spoken = pl.col("role").is_in(["user", "assistant"]) & ~pl.col("source").is_in(WRITTEN)
    spoken &= pl.col("kind") != "plan"
    events = snapshot.read("raw_events", shards, where=spoken).sort("thread_id", "position", "ts", "event_id")
    reply = pl.when(pl.col("role") == "assistant").then(pl.col("text").str.tail(_PREVIOUS_CHARACTERS))
    turns = events.with_columns(previous=reply.shift().over(SHARD, "thread_id").fill_null(""))
    return rows_of(turns.filter(pl.col("role") == "user"), TypedTurn)


def as_turn(row: TypedTurn) -> Turn:
    return Turn(row["event_id"], row["text"], row["previous"])


def chunk_of(row: EventRow) -> str:
    return f"day:{row['ts'].astimezone().date()}" if row["source"] in PERSONAL else row["thread_id"]


def kinds_for(row: EventRow) -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.personal or row["source"] not in PERSONAL]
