"""`raw_events` and `actions`: the stored records, each given its project, and each copy but one dropped."""

from collections.abc import Callable

import polars as pl

from mind_dag.sources.items import REWIND, REWOUND, WITHDRAWN
from mind_dag.stages.ingest.shards import destination
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Plan, Tables
from mind_dag.stages.timeline.duplicates import imported_records, second_hand_records
from mind_dag.store.schemas import SHARD

# Which copy is kept. It never depends on the order of arrival.
_PRECEDENCE = ["rank", "ts", "thread_id", "path", "position"]


def build_raw_events(run: Run, tables: Tables) -> Plan:
    routes = _routes(run, tables, "records")
    copies = second_hand_records(tables, routes).select("event_id", SHARD), imported_records(tables, routes)
    ceded = pl.concat([_ceded(tables, routes), *copies]).unique()
    extra = {shard: sorted(ids) for shard, ids in ceded.group_by(SHARD).agg("event_id").iter_rows()}

    def build(records: pl.DataFrame) -> Frames:
        marked = pl.col("event_id").is_in(records.filter(kind=REWIND)["source_id"].implode())
        rewound = marked & ~pl.col("kind").str.starts_with(REWOUND)
        events = (
            records.join(ceded, on=["event_id", SHARD], how="anti")
            # A reply that was read while it was still being written sorts before its whole self.
            .sort(*_PRECEDENCE, "kind", "text", "cwd", descending=[False] * len(_PRECEDENCE) + [False, True, False])
            .unique("event_id", keep="first", maintain_order=True)
            .filter(~pl.col("kind").is_in([WITHDRAWN, REWIND]))
            .with_columns(
                role=pl.when(rewound).then(pl.lit("system")).otherwise("role"),
                kind=pl.when(rewound).then(REWOUND + pl.col("kind")).otherwise("kind"),
            )
            .sort("thread_id", "position", "ts", "event_id")
        )
        return {"raw_events": events}

    return _by_destination(tables, "records", routes, extra, build)


def build_actions(run: Run, tables: Tables) -> Plan:
    routes = _routes(run, tables, "action_records")
    # A tool call goes with the account of the conversation that it was read from.
    accounts = ["thread_id", "path"]
    copied = second_hand_records(tables, _routes(run, tables, "records"))
    extra = {to: sorted(set(ids)) for to, ids in copied.group_by(SHARD).agg(pl.concat_str(accounts)).iter_rows()}

    def build(records: pl.DataFrame) -> Frames:
        records = records.join(copied.select(accounts).unique(), on=accounts, how="anti")
        records, key = records.sort(*_PRECEDENCE[1:], "outcome", "cwd", "error"), ["action_id", SHARD]
        outcomes = records.drop_nulls("outcome").unique(key, keep="first").select(*key, "outcome", "error")
        actions = (
            records.drop_nulls("tool")
            .unique(key, keep="first", maintain_order=True)
            .drop("outcome", "error")
            .join(outcomes, on=key, how="left", maintain_order="left")
            .with_columns(failed=pl.col("outcome").is_in(["failed", "missing"]).fill_null(False))
        )
        return {"actions": actions}

    return _by_destination(tables, "action_records", routes, extra, build)


def _routes(run: Run, tables: Tables, table: str) -> pl.DataFrame:
    rows = [(shard, *destination(shard, run.resolver)) for shard in sorted(tables.versions(table))]
    return pl.DataFrame(rows, schema=dict.fromkeys((SHARD, "destination", "project"), pl.String), orient="row")


def _routed(records: pl.DataFrame, routes: pl.DataFrame) -> pl.DataFrame:
    return records.join(routes, on=SHARD).drop(SHARD).rename({"destination": SHARD})


def _ceded(tables: Tables, routes: pl.DataFrame) -> pl.DataFrame:
    """Events that a project gives up, because the copy that is kept was filed under another."""
    ids = tables.read("records", columns=["event_id"])["event_id"]
    repeated = pl.col("event_id").is_in(ids.filter(ids.is_duplicated()).implode())
    parts = tables.parts("records") if ids.n_unique() < ids.len() else []
    copies = tables.read_parts("records", parts, columns=["event_id", *_PRECEDENCE, SHARD], where=repeated)
    ordered = _routed(copies, routes).sort(*_PRECEDENCE, SHARD)
    return ordered.filter(pl.col(SHARD) != pl.col(SHARD).first().over("event_id")).select("event_id", SHARD).unique()


def _by_destination(
    tables: Tables,
    table: str,
    routes: pl.DataFrame,
    extra: dict[str, list[str]],
    build: Callable[[pl.DataFrame], Frames],
) -> Plan:
    versions, sizes = tables.versions(table), tables.shard_sizes(table)
    feeding: dict[str, list[str]] = dict(routes.group_by("destination").agg(SHARD).iter_rows())
    return Plan(
        {to: ([(shard, versions[shard]) for shard in shards], extra.get(to)) for to, shards in feeding.items()},
        lambda batch: build(_routed(tables.read(table, [shard for to in batch for shard in feeding[to]]), routes)),
        {to: sum(sizes[shard] for shard in shards) for to, shards in feeding.items()},
    )
