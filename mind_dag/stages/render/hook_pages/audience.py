"""What an agent may be told. Whatever it is told goes to its model's provider and into its transcript."""

import polars as pl

from mind_dag.sources.channels import PERSONAL
from mind_dag.store import Snapshot


def private_memories(snapshot: Snapshot) -> set[str]:
    """Those that come only from mail and messages, and that the user has not confirmed."""
    unconfirmed = snapshot.read("memories", where=pl.col("project").is_null() & ~pl.col("confirmed"))
    if not unconfirmed.height:
        return set()
    evidence = snapshot.read("evidence").join(unconfirmed, on="memory_id", how="semi")
    quoted = pl.col("event_id").is_in(evidence["event_id"].implode())
    sources = snapshot.read("raw_events", columns=["event_id", "source"], where=quoted)
    public = evidence.join(sources.filter(~pl.col("source").is_in(PERSONAL)), on="event_id", how="semi")
    return set(unconfirmed["memory_id"]) - set(public["memory_id"])
