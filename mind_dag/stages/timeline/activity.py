"""`sessions`, `threads` and `daily_chunks`."""

from datetime import UTC

import polars as pl

from mind_dag.core.files import digest
from mind_dag.sources.channels import WRITTEN
from mind_dag.stages.ingest import saves
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Plan, Tables, by_shard
from mind_dag.store.schemas import SHARD

_IN_CONVERSATION = ~pl.col("source").is_in(WRITTEN)
IS_TURN = pl.col("role") == "user"
# Notes carry the time of their last save, which moves; titles and recaps are written while the user is away.
IS_ACTIVITY = ((pl.col("role") != "system") & _IN_CONVERSATION) | pl.col("kind").is_in(
    ["commit", "abandoned_commit", "save"]
)
_SPAN = {"started_at": pl.col("ts").min(), "ended_at": pl.col("ts").max(), "event_count": pl.len()}


def build_sessions(run: Run, tables: Tables) -> Plan:
    def minutes(project: str) -> float:
        return run.config_for(project).daemon.inactivity_minutes

    stops = _daemon_stops(tables)
    stops_digest = digest(stops.to_physical().to_list())

    def build(shards: list[str]) -> Frames:
        events = tables.read(
            "raw_events",
            shards,
            columns=["event_id", "project", "ts", "role", SHARD],
            where=IS_ACTIVITY & pl.col("project").is_not_null(),
        ).sort(SHARD, "ts", "event_id")
        limit = pl.col(SHARD).replace_strict({s: minutes(s) * 60_000.0 for s in shards}, return_dtype=pl.Float64)
        events = events.with_columns(stops_before=stops.search_sorted(events["ts"], side="left").cast(pl.Int64))
        idle = pl.col("ts").diff().over(SHARD).dt.total_milliseconds() > limit
        starts = (idle | (pl.col("stops_before").diff().over(SHARD) > 0)).fill_null(True)
        sessions = (
            events.with_columns(number=starts.cum_sum())
            .group_by(SHARD, "project", "number", maintain_order=True)
            .agg(session_id=pl.col("event_id").first(), turn_count=IS_TURN.sum(), **_SPAN)
        )
        return {"sessions": sessions}

    return by_shard(tables, ["raw_events"], build, lambda shard: (minutes(shard), stops_digest))


def _daemon_stops(tables: Tables) -> pl.Series:
    """Each closes the open session of every project. Having no project, they are filed under their source."""
    shards = [shard for shard in tables.versions("raw_events") if shard.startswith(f"{saves.SOURCE}#")]
    return tables.read("raw_events", shards, columns=["ts"], where=pl.col("kind") == "stop")["ts"].sort()


def build_threads(run: Run, tables: Tables) -> Frames:
    columns = ["thread_id", "source", "project", "agent", "ts", "role"]
    spoken = tables.read("raw_events", columns=columns, where=_IN_CONVERSATION)
    threads = spoken.group_by("thread_id").agg(
        source=pl.col("source").min(),
        # A conversation that wanders between projects belongs to the one that it began in.
        project=pl.col("project").filter(pl.col("ts") == pl.col("ts").min()).min(),
        agent=pl.col("agent").max(),
        turn_count=IS_TURN.sum(),
        **_SPAN,
    )
    if tags := run.agent_tags:
        threads = threads.with_columns(agent=pl.col("thread_id").replace_strict(tags, default=pl.col("agent")))
    labels = tables.read(
        "raw_events",
        columns=["thread_id", "kind", "text", "position"],
        where=pl.col("kind").is_in(["title", "own_title", "branch"]),
    ).sort(pl.col("kind") == "own_title", "position", "text")
    latest = labels.group_by("thread_id").agg(
        title=pl.col("text").filter(pl.col("kind") != "branch").last(),
        branch=pl.col("text").filter(pl.col("kind") == "branch").last(),
    )
    return {"threads": threads.join(latest, on="thread_id", how="left").sort("started_at", "thread_id")}


def with_local_day(frame: pl.DataFrame, column: str = "ts") -> pl.DataFrame:
    """Adds `day`. Every zone's offset is a whole number of quarter hours, so the system is asked once for each."""
    quarter = pl.col(column).dt.truncate("15m")
    quarters = frame.select(quarter.unique().dt.replace_time_zone(None)).to_series()
    days = pl.Series([moment.replace(tzinfo=UTC).astimezone().date() for moment in quarters], dtype=pl.Date)
    lookup = pl.DataFrame({"quarter": quarters.dt.replace_time_zone("UTC"), "day": days})
    return frame.with_columns(quarter=quarter).join(lookup, on="quarter", maintain_order="left").drop("quarter")


def build_daily_chunks(run: Run, tables: Tables) -> Frames:
    events = with_local_day(tables.read("raw_events", columns=["ts", "source"], where=IS_ACTIVITY))
    chunks = events.group_by("day").agg(sources=pl.col("source").unique().sort().str.join(", "), **_SPAN)
    return {"daily_chunks": chunks.with_columns(chunk_id="day:" + pl.col("day").cast(pl.String)).sort("day")}
