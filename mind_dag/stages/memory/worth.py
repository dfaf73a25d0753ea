"""What being told a memory would save: by how costly its absence is, how often it came up, and how lately."""

import math

from mind_dag.stages.memory.statements import Statement

# Later sessions in its project after which a memory that came up once has lost half of what age can take.
_HALF_LIFE_SESSIONS = 40
_LEAST_WITH_AGE = 0.6


def worth_of(best: Statement, support: int, later_sessions: int) -> float:
    """From 0 to 1. A judge's confidence stands for the cost. A model's figure allows for the repeats already."""
    often = 1 if best.line else 1 + math.log2(max(support, 1))
    lately: float = 0.5 ** (later_sessions / (_HALF_LIFE_SESSIONS * max(support, 1)))
    saved: float = 1 - (1 - min(best.confidence, 0.99)) ** often
    return round(saved * (_LEAST_WITH_AGE + (1 - _LEAST_WITH_AGE) * lately), 3)
