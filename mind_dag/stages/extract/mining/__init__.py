"""What the local judge finds between turns, by reading a project's whole history."""

from collections.abc import Callable

from mind_dag.stages.extract.claims import Claim
from mind_dag.stages.extract.mining.owner import from_the_owner
from mind_dag.stages.extract.mining.traps import mine_traps
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Tables

# Each is given shards of `digest_entries`, `raw_events` and `actions`. A claim cites from one shard only.
MINERS: tuple[Callable[[Run, Tables, list[str]], list[Claim]], ...] = (from_the_owner, mine_traps)


def mine(run: Run, tables: Tables, shards: list[str]) -> list[Claim]:
    return [claim for miner in MINERS for claim in miner(run, tables, shards)]
