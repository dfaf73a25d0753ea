"""What must hold of the tables. Each check counts its violations, and names ids, never private text."""

from typing import NamedTuple

import polars as pl

from mind_dag.publish.gate import holds_secret, would_leak
from mind_dag.stages.render.block import MAX_BLOCK_BYTES
from mind_dag.store import Snapshot
from mind_dag.store.schemas import fits_schema

# Every record passed the redactor on its way in, so only the newest are looked at again.
_NEWEST_EVENTS = 2000
_EVENTS = ("raw_events", "actions")
SEARCHED = {
    "raw_events": ("event_id", "text"),
    "actions": ("action_id", "command"),
    "entities": ("entity_id", "title"),
    "memories": ("memory_id", "text"),
}


class Violations(NamedTuple):
    checked: int
    ids: list[str]


def wrong_schemas(snapshot: Snapshot, table: str) -> Violations:
    files = snapshot.files(table)
    return Violations(len(files), [file.name for file in files if not fits_schema(table, file)])


def unfounded_quotes(snapshot: Snapshot) -> Violations:
    facets = snapshot.read("facets", columns=["facet_id", "event_id", "quote"])
    cited = pl.col("event_id").is_in(facets["event_id"].implode())
    joined = facets.join(
        snapshot.read("raw_events", columns=["event_id", "text"], where=cited), on="event_id", how="left"
    )
    found = pl.col("text").str.contains(pl.col("quote"), literal=True).fill_null(False)
    return Violations(facets.height, joined.filter(~found)["facet_id"].to_list())


def leaked_secrets(snapshot: Snapshot, table: str) -> Violations:
    key, column = SEARCHED[table]
    since = snapshot.read(table, columns=["ts"])["ts"].top_k(_NEWEST_EVENTS).min() if table in _EVENTS else None
    rows = snapshot.read(table, columns=[key, column], where=pl.col("ts") >= since if since else None)
    return Violations(rows.height, [name for name, text in rows.drop_nulls().iter_rows() if holds_secret(text)])


def leaking_documents(snapshot: Snapshot, kind: str) -> Violations:
    rows = snapshot.read("documents", columns=["path", "content"], where=pl.col("kind") == kind)
    return Violations(rows.height, [path for path, content in rows.iter_rows() if would_leak(path, content)])


def oversized_blocks(snapshot: Snapshot) -> Violations:
    blocks = snapshot.read("documents", where=pl.col("kind") == "claude_md")
    return Violations(
        blocks.height, blocks.filter(pl.col("content").str.len_bytes() > MAX_BLOCK_BYTES)["path"].to_list()
    )
