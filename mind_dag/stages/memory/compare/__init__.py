"""Decide, with no model, whether two rules are the same, a reversal or different."""

from mind_dag.stages.memory.compare.instructions import stated_in
from mind_dag.stages.memory.compare.relation import Relation, compare, overturns_part, topics

__all__ = ["Relation", "compare", "overturns_part", "stated_in", "topics"]
