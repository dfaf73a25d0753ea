"""Every table's columns, declared once. Parquet files, SQL views, Dagster and the docs all follow from here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

# Each row also carries the name of its shard: the unit that is replaced, and whose changes are tracked.
SHARD = "shard"

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    name: str
    row: str
    columns: dict[str, str]
    primary: bool = False
    public: bool = True


def _table(name: str, row: str, columns: str, *, primary: bool = False, public: bool = True) -> Table:
    pairs = (column.partition(":") for column in columns.split())
    return Table(name, row, {column: kind or "text" for column, _, kind in pairs}, primary, public)


_EVENT = "event_id source source_id thread_id ts:time role kind author agent text path position:int cwd"
_VERSIONS = "reader_version:int redactor_version:int"
_RUN = "analysis version backend chunk_id status error"

TABLES = {
    table.name: table
    for table in (
        _table(
            "records",
            "One event as it was read from one file, before copies are dropped.",
            f"{_EVENT} repo rank:int {_VERSIONS}",
            primary=True,
            public=False,
        ),
        _table(
            "action_records",
            "One tool call, or its outcome, as it was read from one file.",
            f"action_id source thread_id ts:time tool command file outcome path position:int cwd repo {_VERSIONS}",
            primary=True,
            public=False,
        ),
        _table("problems", "Something that could not be read.", "path line:int reason", primary=True),
        _table("raw_events", "One thing said or written, once, with secrets redacted.", f"{_EVENT} project"),
        _table(
            "actions",
            "One tool call by an agent, never its output.",
            "action_id source thread_id project ts:time position:int tool command file failed:bool outcome cwd",
        ),
        _table(
            "entities",
            "One decision, issue, learning, gotcha or next step from notes, comments or commits.",
            "entity_id project type title reasoning alternatives status confidence:real pinned:bool day:date "
            "source file source_line:int event_id",
        ),
        _table("project_state", "What a project's notes say of its state.", "project goal stack blocked event_id"),
        _table(
            "sessions",
            "One stretch of work on a project, ended by inactivity.",
            "session_id project started_at:time ended_at:time event_count:int turn_count:int",
        ),
        _table(
            "threads",
            "One conversation.",
            "thread_id source project agent title branch started_at:time ended_at:time event_count:int turn_count:int",
        ),
        _table(
            "daily_chunks",
            "One local day, across all channels.",
            "chunk_id day:date started_at:time ended_at:time event_count:int sources",
        ),
        _table(
            "habits",
            "A command that agents keep running with success, or keep getting wrong.",
            "project kind purpose command instead folder threads:int runs:int last_run:time action_id",
        ),
        _table(
            "replies",
            "A model's reply about one turn or one pair of rules.",
            "key event_id reply",
            primary=True,
            public=False,
        ),
        _table("judgements", "The local back end's judgement of one turn.", "key judgement", public=False),
        _table("chunk_runs", "The share of an analysis run that lies in one shard.", _RUN, public=False),
        _table("analysis_runs", "One analysis of one thread or day.", _RUN),
        _table(
            "facets",
            "One signal worth remembering, with the quote that it came from.",
            "facet_id facet_type scope text quote confidence:real status event_id thread_id project agent ts:time "
            "backend origin",
        ),
        _table(
            "memories",
            "One thing remembered.",
            "memory_id kind scope project text status confidence:real support:int agent origin pinned:bool "
            "confirmed:bool first_said:time last_said:time changed_at:time superseded_by note omitted "
            "note_kind omitted_kind omitted_for",
        ),
        _table(
            "evidence",
            "One quote behind a memory.",
            "memory_id project facet_id event_id quote confidence:real ts:time thread_id agent origin",
        ),
        _table(
            "conflicts",
            "Two memories that may repeat or contradict each other.",
            "project older_id newer_id relation older newer",
        ),
        _table(
            "day_lines", "One line of a day's account.", "day:date project kind text ts:time minutes:real", public=False
        ),
        _table("summaries", "The account of one day or week.", "period first_day:date last_day:date content stamp"),
        _table("documents", "One rendered output.", "path kind project content"),
        _table(
            "search_index",
            "One event, entity, facet or memory that search can find.",
            "item_id kind ts:time text_hash:int fingerprint:int",
        ),
        _table(
            "embeddings", "One item's meaning, as a vector of length 1.", "item_id model vector:vector text_hash:int"
        ),
    )
}


TABLES |= {
    f"ignored_{name}": replace(TABLES[name], name=f"ignored_{name}", row="A record that an ignore rule hides.")
    for name in ("records", "action_records")
}


@cache
def polars_schema(table: str) -> pl.Schema:
    import polars as pl

    types: dict[str, pl.DataType] = {
        "text": pl.String(),
        "int": pl.Int64(),
        "real": pl.Float64(),
        "bool": pl.Boolean(),
        "date": pl.Date(),
        "time": pl.Datetime("us", "UTC"),
        "vector": pl.List(pl.Float16),
    }
    return pl.Schema({**{name: types[kind] for name, kind in TABLES[table].columns.items()}, SHARD: pl.String()})


SQL_TYPES = {
    "text": "VARCHAR",
    "int": "BIGINT",
    "real": "DOUBLE",
    "bool": "BOOLEAN",
    "date": "DATE",
    "time": "TIMESTAMPTZ",
    "vector": "FLOAT[]",
}
