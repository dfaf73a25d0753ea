"""Finding, with no model, where the owner takes back something that they said."""

from mind_dag.stages.extract.withdrawals.finding import Reach, Withdrawal, withdrawals_in
from mind_dag.stages.extract.withdrawals.turns import claims_in

__all__ = ["Reach", "Withdrawal", "claims_in", "withdrawals_in"]
