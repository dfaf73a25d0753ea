"""Redoing only the shards whose inputs changed."""

from collections.abc import Callable, Iterator, Sequence

from mind_dag.core.files import digest
from mind_dag.store.snapshot import in_batches
from mind_dag.store.transaction import Transaction


def stale_batches(
    transaction: Transaction,
    stage: str,
    inputs: Sequence[str],
    settings: Callable[[str], object] = lambda shard: None,
) -> Iterator[list[str]]:
    """Groups of shards to rebuild: their rows in an input table or their settings changed, or they are gone."""
    versions = [transaction.versions(table) for table in inputs]
    shards = {shard for table in versions for shard in table}
    stamps = {shard: digest([table.get(shard) for table in versions], settings(shard)) for shard in shards}
    return in_batches(transaction.stale_shards(stage, stamps), transaction.shard_sizes(inputs[0]))
