"""`mindmark`: the stored maps, as rows of `documents`. They hold names and counts, never what anyone wrote."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from mind_dag.stages.render.mindmark.live import local_time
from mind_dag.stages.render.mindmark.model import Link, MindMap, Resource, estimated_total
from mind_dag.stages.render.mindmark.resources import outside_resources
from mind_dag.stages.render.mindmark.stored import KIND, map_path
from mind_dag.stages.render.mindmark.writing import render
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Plan, Tables, by_shard
from mind_dag.store.schemas import SHARD
from mind_dag.store.transaction import frame_of

# Each table, and the column that its rows are counted by.
_COUNTED_BY = {"raw_events": "source", "actions": None, "entities": "type", "memories": "status"}
_USEFUL_COLUMNS = {
    "raw_events": "ts role source thread_id text",
    "actions": "ts tool command file failed",
    "entities": "type title reasoning status day",
    "problems": "path line reason",
}
_TAGS = {"raw_events": "history", "actions": "commands", "entities": "decisions"}


class _Tally(NamedTuple):
    counts: dict[str, int]
    newest: int = 0


def build_tallies(run: Run, tables: Tables) -> Plan:
    """They are kept as a table, so that a new turn has only its own project counted."""

    def build(shards: list[str]) -> Frames:
        rows = []
        for table, column in _COUNTED_BY.items():
            columns = [SHARD, *filter(None, [column]), *["ts"] * (table == "raw_events")]
            newest = pl.col("ts").max().dt.epoch("s") if "ts" in columns else pl.lit(0)
            groups = tables.read(table, shards, columns=columns).group_by(
                SHARD, value=pl.col(column).fill_null("") if column else pl.lit("")
            )
            rows += groups.agg(count=pl.len(), newest=newest).with_columns(counted=pl.lit(table)).to_dicts()
        return {"tallies": frame_of("tallies", rows)}

    return by_shard(tables, list(_COUNTED_BY), build)


def build_maps(run: Run, tables: Tables) -> Plan:
    outside = run.seen(outside_resources)
    projects = {f"{KIND}:{project or ''}": project for project in outside.resources}
    problems, counted = tables.rows("problems"), tables.versions("tallies")

    def build(shards: list[str]) -> Frames:
        wanted, rows = [projects[shard] for shard in shards], []
        tallies = tables.read("tallies", None if None in wanted else list(filter(None, wanted)))
        for shard, project in zip(shards, wanted, strict=True):
            own = tallies.filter(pl.col(SHARD) == project) if project else tallies
            content = render(_map(project, outside.resources[project], _totals(own), problems), "verbose")
            row = {"path": str(map_path(run.home, project)), "kind": KIND, "project": project, "content": content}
            rows.append(row | {SHARD: shard})
        return {"documents": frame_of("documents", rows)}

    whole = tables.version("tallies"), problems
    return Plan({s: (outside.digests[p], counted.get(p) if p else whole) for s, p in projects.items()}, build)


def _totals(tallies: pl.DataFrame) -> dict[str, _Tally]:
    totals = {table: _Tally({}) for table in _COUNTED_BY}
    for table, value, count, newest in tallies.select("counted", "value", "count", "newest").iter_rows():
        counts = totals[table].counts
        counts[value] = counts.get(value, 0) + count
        totals[table] = _Tally(counts, max(totals[table].newest, newest or 0))
    return totals


def _map(project: str | None, outside: list[Resource], tallies: dict[str, _Tally], problems: int) -> MindMap:
    if project is None:
        tallies["problems"] = _Tally({"": problems})
    resources = [*outside, *_indexed(project, tallies)]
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
