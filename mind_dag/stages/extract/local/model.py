"""The shipped linear model: how likely a sentence is to last, and which type of facet it would be."""

import math
from functools import cache
from itertools import repeat

import msgspec

from mind_dag.core.bundled import data_path
from mind_dag.stages.extract.local.features import shape_features, word_features
from mind_dag.stages.extract.local.lexicon import Reading

WEIGHTS = ("model", "weights.msgpack")
# The letters that label the training lines. `D`, drop, is the only other one.
FACET_TYPES = {
    "P": "self_preference",
    "C": "self_correction",
    "W": "workspace_convention",
    "K": "self_knowledge",
    "R": "relationship_context",
}
# Fixed, not fitted: a sentence unlike any in the training set must come out as a drop.
BIAS = -1.5
# Weights are stored as whole thousandths.
SCALE = 1000


# Sets of features, each with the value that all its features have.
Vector = list[tuple[set[str], float]]


class Weights(msgspec.Struct):
    lasting: dict[str, int]
    types: dict[str, dict[str, int]]


def vector(reading: Reading) -> Vector:
    """Each view is scaled by its size, so that a long sentence is not surer for being long."""
    return [(view, 1.5 * (len(view) + 10) ** -0.6) for view in (word_features(reading), shape_features(reading))]


def log_odds(views: Vector) -> float:
    return BIAS + _dot(_weights().lasting, views)


def type_shares(views: Vector) -> dict[str, float]:
    odds = {name: math.exp(_dot(weights, views)) for name, weights in _weights().types.items()}
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}


def _dot(weights: dict[str, int], views: Vector) -> float:
    # Whole numbers add up the same in any order, and a set's order changes from run to run.
    return sum(scale * sum(map(weights.get, view, repeat(0))) for view, scale in views) / SCALE


@cache
def _weights() -> Weights:
    return msgspec.msgpack.decode(data_path(*WEIGHTS).read_bytes(), type=Weights)
