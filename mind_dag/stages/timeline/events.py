"""`raw_events` and `actions`: the stored records, each given its project, and each copy but one dropped."""

from collections.abc import Iterator

import polars as pl

from mind_dag.core.files import digest
from mind_dag.sources.items import WITHDRAWN
from mind_dag.stages.ingest.shards import destination
from mind_dag.stages.run import Run
from mind_dag.stages.timeline.duplicates import retold_events
from mind_dag.store import Transaction
from mind_dag.store.schemas import SHARD
from mind_dag.store.snapshot import in_batches

# Which copy is kept. It never depends on the order of arrival.
_PRECEDENCE = ["rank", "ts", "thread_id", "path", "position"]


def build_raw_events(run: Run, transaction: Transaction) -> None:
    routes = _routes(run, transaction, "records")
    ceded = pl.concat(
        [_ceded(transaction, routes), retold_events(transaction, routes).select("event_id", SHARD)]
    ).unique()
    extra = {shard: sorted(ids) for shard, ids in ceded.group_by(SHARD).agg("event_id").iter_rows()}
    for shards, records in _stale_batches(transaction, "records", "raw_events", routes, extra):
        events = (
            records.join(ceded, on=["event_id", SHARD], how="anti")
            # A reply that was read while it was still being written sorts before its whole self.
            .sort(*_PRECEDENCE, "kind", "text", "cwd", descending=[False] * len(_PRECEDENCE) + [False, True, False])
            .unique("event_id", keep="first", maintain_order=True)
            .filter(pl.col("kind") != WITHDRAWN)
            .sort("thread_id", "position", "ts", "event_id")
        )
        transaction.replace("raw_events", events, shards)


def build_actions(run: Run, transaction: Transaction) -> None:
    routes = _routes(run, transaction, "action_records")
    # A tool call goes with the account of the conversation that it was read from.
    accounts = ["thread_id", "path"]
    retold = retold_events(transaction, _routes(run, transaction, "records"))
    extra = {to: sorted(set(ids)) for to, ids in retold.group_by(SHARD).agg(pl.concat_str(accounts)).iter_rows()}
    for shards, records in _stale_batches(transaction, "action_records", "actions", routes, extra):
        records = records.join(retold.select(accounts).unique(), on=accounts, how="anti")
        records, key = records.sort(*_PRECEDENCE[1:], "outcome", "cwd"), ["action_id", SHARD]
        outcomes = records.drop_nulls("outcome").unique(key, keep="first").select(*key, "outcome")
        actions = (
            records.drop_nulls("tool")
            .unique(key, keep="first", maintain_order=True)
            .drop("outcome")
            .join(outcomes, on=key, how="left", maintain_order="left")
            .with_columns(failed=pl.col("outcome").is_in(["failed", "missing"]).fill_null(False))
        )
        transaction.replace("actions", actions, shards)


def _routes(run: Run, transaction: Transaction, table: str) -> pl.DataFrame:
    rows = [(shard, *destination(shard, run.resolver)) for shard in sorted(transaction.versions(table))]
    return pl.DataFrame(rows, schema=dict.fromkeys((SHARD, "destination", "project"), pl.String), orient="row")


def _routed(records: pl.DataFrame, routes: pl.DataFrame) -> pl.DataFrame:
    return records.join(routes, on=SHARD).drop(SHARD).rename({"destination": SHARD})


def _ceded(transaction: Transaction, routes: pl.DataFrame) -> pl.DataFrame:
    """Events that a project gives up, because the copy that is kept was filed under another."""
    ids = transaction.read("records", columns=["event_id"])["event_id"]
    repeated = pl.col("event_id").is_in(ids.filter(ids.is_duplicated()).implode())
    parts = transaction.parts("records") if ids.n_unique() < ids.len() else []
    copies = transaction.read_parts("records", parts, columns=["event_id", *_PRECEDENCE, SHARD], where=repeated)
    ordered = _routed(copies, routes).sort(*_PRECEDENCE, SHARD)
    return ordered.filter(pl.col(SHARD) != pl.col(SHARD).first().over("event_id")).select("event_id", SHARD).unique()


def _stale_batches(
    transaction: Transaction, table: str, stage: str, routes: pl.DataFrame, extra: dict[str, list[str]]
) -> Iterator[tuple[list[str], pl.DataFrame]]:
    versions, sizes = transaction.versions(table), transaction.shard_sizes(table)
    feeding: dict[str, list[str]] = dict(routes.group_by("destination").agg(SHARD).iter_rows())
    stamps = {to: digest([(s, versions[s]) for s in shards], extra.get(to)) for to, shards in feeding.items()}
    totals = {to: sum(sizes[shard] for shard in shards) for to, shards in feeding.items()}
    for batch in in_batches(transaction.stale_shards(stage, stamps), totals):
        yield batch, _routed(transaction.read(table, [s for to in batch for s in feeding.get(to, [])]), routes)
