"""The miners that read the owner's words, over one parse of them."""

from mind_dag.stages.extract.claims import Claim
from mind_dag.stages.extract.mining.checks import neglected_checks
from mind_dag.stages.extract.mining.corrections import corrections
from mind_dag.stages.extract.mining.decisions import decisions
from mind_dag.stages.extract.mining.history import histories
from mind_dag.stages.extract.mining.requests import recurring_requests
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Tables


def from_the_owner(run: Run, tables: Tables, shards: list[str]) -> list[Claim]:
    miners = (recurring_requests, neglected_checks, corrections, decisions)
    return [claim for history in histories(tables, shards) for miner in miners for claim in miner(history)]
