"""What search can find, in one shape. A unit is the items of one kind in one shard: what is compared and redone."""

from collections.abc import Collection, Iterator
from hashlib import blake2b

import polars as pl

from mind_dag.core.files import digest
from mind_dag.settings.verdicts import SOURCE
from mind_dag.sources.channels import WRITTEN
from mind_dag.stages.search.lexical import FIRST_TURN, PEOPLE, THREAD_SPAN
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD
from mind_dag.store.snapshot import in_batches

KINDS = {"memory": "memories", "entity": "entities", "facet": "facets", "event": "raw_events"}
# No model here reads further, and tokenising a pasted log to its end is slow.
_EMBEDDED_CHARACTERS = 4000
_USER_SHARD = "user"
_TEXTS = ["source", "source_id", "role", "author", "project", "thread_id", "path", "event_id", "status"]
_TITLES = ["title", "own_title"]


def unit_versions(snapshot: Snapshot) -> dict[str, str]:
    memories, evidence = snapshot.versions("memories"), snapshot.versions("evidence")
    versions = {}
    for kind, table in KINDS.items():
        for shard, version in snapshot.versions(table).items():
            judged = {"memory": [shard], "facet": [shard, _USER_SHARD]}.get(kind, [])
            versions[f"{kind}:{shard}"] = digest(version, [(memories.get(each), evidence.get(each)) for each in judged])
    return versions


def unit_sizes(snapshot: Snapshot) -> dict[str, float]:
    """Doubled, for smaller batches: here every row's text is held twice."""
    sizes = {kind: snapshot.shard_sizes(table) for kind, table in KINDS.items()}
    return {f"{kind}:{shard}": 2 * size for kind, shards in sizes.items() for shard, size in shards.items()}


def unit_batches(snapshot: Snapshot, units: Collection[str]) -> Iterator[tuple[list[str], pl.DataFrame]]:
    """Groups of units that fit in memory, each with its items."""
    sizes = unit_sizes(snapshot)
    for kind in KINDS:
        for batch in in_batches([unit for unit in units if unit.startswith(f"{kind}:")], sizes):
            yield batch, _items(snapshot, kind, [unit.partition(":")[2] for unit in batch])


def stable_hashes(texts: pl.Series) -> pl.Series:
    """63 bits each. Unlike Polars' own hashes, they outlive an upgrade."""
    hashes = [int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1 for text in texts.to_list()]
    return pl.Series(hashes, dtype=pl.Int64)


def embedded_text() -> pl.Expr:
    """Among people, who said it is part of what it means. An agent's name tells nothing of its reply."""
    speaker = pl.when(pl.col("role").is_in(PEOPLE)).then(pl.col("author"))
    return pl.concat_str(speaker, pl.col("text").str.head(_EMBEDDED_CHARACTERS), separator=": ", ignore_nulls=True)


def _items(snapshot: Snapshot, kind: str, shards: list[str]) -> pl.DataFrame:
    read = {"event": _events, "entity": _entities, "facet": _facets, "memory": _memories}[kind]
    rows = read(snapshot, shards).filter(pl.col("text").str.contains(r"\S")).with_columns(kind=pl.lit(kind))
    if kind != "event":
        rows = rows.with_columns(strand=pl.col("id"), turn=pl.lit(FIRST_TURN))
    rows = rows.with_columns(strand=pl.concat_str("kind", SHARD, "strand", separator="\x1f"))
    strands = rows.select(pl.col("strand").unique())
    starts = strands.with_columns(start=stable_hashes(strands["strand"]) // THREAD_SPAN * THREAD_SPAN)
    rows = rows.join(starts, on="strand", maintain_order="left")
    items = rows.select(
        "id",
        "kind",
        "text",
        "ts",
        *(pl.col(name) if name in rows.columns else pl.lit(None, pl.String).alias(name) for name in _TEXTS),
        place=pl.col("start") + pl.col("turn").cast(pl.Int64),
        shard=pl.concat_str("kind", SHARD, separator=":"),
    ).unique(["id", SHARD], keep="first", maintain_order=True)
    return items.with_columns(fingerprint=(items.hash_rows() // 2).cast(pl.Int64))


def _events(snapshot: Snapshot, shards: list[str]) -> pl.DataFrame:
    # What was handed over as a memory is found as that memory, so that forgetting it hides it.
    wanted = ~pl.col("kind").is_in(["branch", "interruption", "task", "task_list"]) & ~pl.col("source").is_in(
        ["daemon", SOURCE]
    )
    events = snapshot.read("raw_events", shards, where=wanted).sort("ts", "position", "event_id")
    thread = pl.concat_str("source", "thread_id", separator=":")
    strand = pl.when(pl.col("source").is_in(WRITTEN)).then("event_id").otherwise(thread).fill_null(pl.col("event_id"))
    # Titles stand apart at a thread's start, so that a new one moves no turn.
    events = events.with_columns(id="event_id", strand=strand, is_title=pl.col("kind").is_in(_TITLES))
    serial = pl.int_range(pl.len()).over(SHARD, "strand", "is_title")
    return events.with_columns(turn=pl.when("is_title").then(serial * 8).otherwise(serial + FIRST_TURN))


def _entities(snapshot: Snapshot, shards: list[str]) -> pl.DataFrame:
    entities = snapshot.read("entities", shards, where=pl.col("status").ne_missing("forgotten")).sort(
        "entity_id", "status"
    )
    text = pl.concat_str(pl.concat_str("type", "title", separator=": "), "reasoning", separator=". ", ignore_nulls=True)
    # Noon falls on the same local day in nearly every zone.
    noon = pl.col("day").cast(pl.Datetime("us")).dt.replace_time_zone("UTC") + pl.duration(hours=12)
    return entities.with_columns(id="entity_id", text=text, ts=noon)


def _facets(snapshot: Snapshot, shards: list[str]) -> pl.DataFrame:
    facets = snapshot.read("facets", shards).sort("facet_id", "text")
    ended = pl.col("status").is_in(["forgotten", "superseded"])
    memories = snapshot.read("memories", [*shards, _USER_SHARD], columns=["memory_id", "status"], where=ended)
    if memories.height:
        evidence = snapshot.read("evidence", [*shards, _USER_SHARD], columns=["memory_id", "facet_id"])
        fates = evidence.join(memories, on="memory_id").group_by("facet_id").agg(fate=pl.col("status").min())
        facets = facets.join(fates, on="facet_id", how="left", maintain_order="left")
        facets = facets.with_columns(status=pl.coalesce("fate", "status"))
    facets = facets.filter(pl.col("status") != "forgotten").with_columns(id="facet_id")
    return _with_source(snapshot, facets, shards)


def _memories(snapshot: Snapshot, shards: list[str]) -> pl.DataFrame:
    memories = snapshot.read("memories", shards, where=pl.col("status") != "forgotten").sort("memory_id", "text")
    evidence = snapshot.read("evidence", shards).sort("ts", "facet_id").unique("memory_id", keep="last")
    latest = evidence.select("memory_id", "event_id", "thread_id")
    memories = memories.join(latest, on="memory_id", how="left", maintain_order="left")
    memories = memories.with_columns(id="memory_id", ts="last_said")
    return _with_source(snapshot, memories, None if _USER_SHARD in shards else shards)


def _with_source(snapshot: Snapshot, rows: pl.DataFrame, shards: list[str] | None) -> pl.DataFrame:
    cited = pl.col("event_id").is_in(rows["event_id"].implode())
    events = snapshot.read("raw_events", shards if rows.height else [], columns=["event_id", "source"], where=cited)
    return rows.join(events, on="event_id", how="left", maintain_order="left")
