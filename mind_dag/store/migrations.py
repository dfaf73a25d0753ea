"""The steps that bring an older store up to date, in order. The manifest lists those that a store has had.

A step and its name are one commit, so after a kill it has been done wholly or not at all. A step must be safe to
repeat, since a manifest that is made anew lists none. Add steps at the end, and never rename or remove one.
A new column that may be null needs no step.
"""

from collections.abc import Callable

from mind_dag.store.manifest import Manifest
from mind_dag.store.transaction import Transaction


def _rebuild_derived_tables(transaction: Transaction) -> None:
    """The first release's tables lack columns that later stages rely on, such as the kind of a memory's note."""
    manifest = transaction.manifest
    # Blanked rather than removed: a stage must still learn of the shards that have gone.
    manifest.shard_stamps = {stage: dict.fromkeys(stamps, "") for stage, stamps in manifest.shard_stamps.items()}
    manifest.stamps |= dict.fromkeys(manifest.stamps.keys() & {*manifest.shard_stamps, "user_memories"}, "")


MIGRATIONS: dict[str, Callable[[Transaction], None]] = {
    "rebuild-derived-tables": _rebuild_derived_tables,
}


def pending(manifest: Manifest) -> list[str]:
    return [name for name in MIGRATIONS if name not in manifest.migrations]


def unknown(manifest: Manifest) -> list[str]:
    """The steps of a later version."""
    return [name for name in manifest.migrations if name not in MIGRATIONS]
