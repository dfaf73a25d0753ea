"""`mindmark`: the stored maps, as rows of `documents`. They hold names and counts, never what anyone wrote."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl
from msgspec import Struct

from mind_dag.core.files import digest
from mind_dag.stages.render.mindmark.live import local_time
from mind_dag.stages.render.mindmark.model import Link, MindMap, Resource, estimated_total
from mind_dag.stages.render.mindmark.resources import survey
from mind_dag.stages.render.mindmark.stored import KIND, map_path
from mind_dag.stages.render.mindmark.writing import render
from mind_dag.stages.run import Run
from mind_dag.store import Transaction
from mind_dag.store.schemas import SHARD
from mind_dag.store.snapshot import in_batches
from mind_dag.store.transaction import frame_of

_STATE = "mindmark_tallies"
# Each table, and the column that its rows are counted by.
_COUNTED_BY = {"raw_events": "source", "actions": None, "entities": "type", "memories": "status"}
_USEFUL_COLUMNS = {
    "raw_events": "ts role source thread_id text",
    "actions": "ts tool command file failed",
    "entities": "type title reasoning status day",
    "problems": "path line reason",
}
_TAGS = {"raw_events": "history", "actions": "commands", "entities": "decisions"}


class _Tally(Struct, array_like=True):
    version: int = 0
    counts: dict[str, int] = {}
    newest: int = 0


def build_maps(run: Run, transaction: Transaction) -> None:
    (around, digests), tallies = run.seen(survey), _tallies(run, transaction)
    shards = {f"{KIND}:{project or ''}": project for project in around}
    versions = [transaction.versions(table) for table in _COUNTED_BY]
    whole = [transaction.version(table) for table in (*_COUNTED_BY, "problems")]
    stamps = {
        shard: digest(digests[project], [table.get(project) for table in versions] if project else whole)
        for shard, project in shards.items()
    }
    stale = transaction.stale_shards(KIND, stamps)
    rows = [
        {
            "path": str(map_path(run.home, project)),
            "kind": KIND,
            "project": project,
            "content": render(_map(project, around[project], tallies, transaction.rows("problems")), "verbose"),
            SHARD: shard,
        }
        for shard, project in shards.items()
        if shard in stale
    ]
    if stale:
        transaction.replace("documents", frame_of("documents", rows), stale)


def _tallies(run: Run, transaction: Transaction) -> dict[str, dict[str, _Tally]]:
    """For each table and shard. They are kept, so that a new turn has only its own project counted."""
    held = {} if run.full else transaction.state(_STATE, dict[str, dict[str, _Tally]])
    tallies = {}
    for table, column in _COUNTED_BY.items():
        versions = transaction.versions(table)
        known = {shard: tally for shard, tally in held.get(table, {}).items() if tally.version == versions.get(shard)}
        columns = [SHARD, *filter(None, [column]), *["ts"] * (table == "raw_events")]
        newest = pl.col("ts").max().dt.epoch("s") if "ts" in columns else pl.lit(0)
        for shards in in_batches(versions.keys() - known.keys(), transaction.shard_sizes(table)):
            known.update((shard, _Tally(versions[shard])) for shard in shards)
            groups = transaction.read(table, shards, columns=columns).group_by(
                SHARD, value=pl.col(column).fill_null("") if column else pl.lit("")
            )
            for shard, value, count, moment in groups.agg(pl.len(), newest=newest).iter_rows():
                known[shard].counts[value] = count
                known[shard].newest = max(known[shard].newest, moment or 0)
        tallies[table] = known
    transaction.put_state(_STATE, tallies)
    return tallies


def _total(shards: dict[str, _Tally], project: str | None) -> _Tally:
    parts = list(shards.values()) if project is None else [shards.get(project, _Tally())]
    counts: dict[str, int] = {}
    for part in parts:
        for value, count in part.counts.items():
            counts[value] = counts.get(value, 0) + count
    return _Tally(0, counts, max((part.newest for part in parts), default=0))


def _map(project: str | None, around: list[Resource], held: dict[str, dict[str, _Tally]], problems: int) -> MindMap:
    tallies = {table: _total(shards, project) for table, shards in held.items()}
    if project is None:
        tallies["problems"] = _Tally(0, {"": problems})
    resources = [*around, *_indexed(project, tallies)]
    names = {each.name for each in resources}
    links = [
        Link("memories", "sql/raw_events", "mind why ID shows the quotes"),
        Link("memory/notes", "sql/entities", "its lines become rows"),
        Link("search", "model/embedding", "for matches by meaning"),
        Link("memories", "memory/user", "what holds in every project"),
    ]
    newest = tallies["raw_events"].newest
    return MindMap(
        tuple(resources),
        tuple(link for link in links if {link.source, link.target} <= names),
        updated=local_time(datetime.fromtimestamp(newest, UTC)).partition("T")[0] if newest else "",
        active_size=estimated_total(resources),
    )


def _indexed(project: str | None, tallies: dict[str, _Tally]) -> Iterator[Resource]:
    rows = {table: sum(tally.counts.values()) for table, tally in tallies.items()}
    statuses = Counter(tallies["memories"].counts)
    if statuses["active"] or statuses["candidate"]:
        counts = (f"{statuses['active']:,} active", f"{statuses['candidate']:,} to review")
        yield Resource("indexed", "memories", "ready", (*counts, "run: mind memories"), tags=("memory",))
    if not rows["raw_events"]:
        return
    by_words = "Finds past turns, decisions and memories by words, identifiers or error text"
    yield Resource("indexed", "search", "ready", ('run: mind search "QUERY"',), tags=("search",), notes=(by_words,))
    yield Resource("indexed", "days", "ready", ("run: mind day WHEN",), tags=("history",))
    scope = "The counts are this project's, so filter on the project column. " if project else ""
    yield Resource(
        "indexed", "sql", "ready", ('run: mind sql "SELECT ..."',), notes=(f"{scope}SHOW TABLES lists the rest",)
    )
    for table, columns in _USEFUL_COLUMNS.items():
        if rows.get(table):
            notes = [f"Columns: {columns.replace(' ', ', ')}"]
            if column := _COUNTED_BY.get(table):
                shares = sorted(tallies[table].counts.items())
                notes.append(f"By {column}: " + ", ".join(f"{value} {_rounded(count)}" for value, count in shares))
            facts, tags = (
                (f"{_rounded(rows[table])} row{'s' * (rows[table] > 1)}",),
                (_TAGS[table],) if table in _TAGS else (),
            )
            yield Resource("indexed", f"sql/{table}", "ready", facts, tags=tags, notes=tuple(notes))


def _rounded(count: int) -> str:
    """Two significant digits, so that most turns leave the map as it is."""
    return str(count) if count < 100 else f"~{round(count, 2 - len(str(count))):,}"
