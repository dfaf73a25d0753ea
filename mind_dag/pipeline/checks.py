"""What must hold of the tables. Each check counts its violations, and names ids, never private text."""

from typing import NamedTuple

import polars as pl

from mind_dag.core.redact import redact
from mind_dag.stages.render.block import MAX_BLOCK_BYTES
from mind_dag.store import Snapshot
from mind_dag.store.schemas import fits_schema

# Every record passed the redactor on its way in, so only the newest are looked at again.
_NEWEST_EVENTS = 2000
_SEARCHED = {
    "raw_events": ("event_id", "text"),
    "actions": ("action_id", "command"),
    "entities": ("entity_id", "title"),
    "memories": ("memory_id", "text"),
    "documents": ("path", "content"),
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


def leaked_secrets(snapshot: Snapshot) -> Violations:
    checked, ids = 0, []
    for table, (key, column) in _SEARCHED.items():
        if table in ("raw_events", "actions"):
            since = snapshot.read(table, columns=["ts"])["ts"].top_k(_NEWEST_EVENTS).min()
            rows = snapshot.read(table, columns=[key, column], where=pl.col("ts") >= since if since else None)
        else:
            rows = snapshot.read(table, columns=[key, column])
        checked += rows.height
        ids += [f"{table}:{name}" for name, text in rows.drop_nulls().iter_rows() if _holds_secret(text)]
    return Violations(checked, ids)


def _holds_secret(text: str) -> bool:
    # A text that was cut short may end in half a mark, which is not a secret.
    return redact(text).count("[REDACTED]") > text.count("[REDACTED]") + ("[" in text[-10:])


def oversized_blocks(snapshot: Snapshot) -> Violations:
    blocks = snapshot.read("documents", where=pl.col("kind") == "claude_md")
    return Violations(
        blocks.height, blocks.filter(pl.col("content").str.len_bytes() > MAX_BLOCK_BYTES)["path"].to_list()
    )
