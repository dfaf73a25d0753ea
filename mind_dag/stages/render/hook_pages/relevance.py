"""Which memories bear on a prompt. A wrong one costs the agent's attention at every turn, so doubt means silence."""

import math
from collections.abc import Iterable

from mind_dag.stages.render.hook_pages.pages import Item
from mind_dag.stages.render.hook_pages.terms import terms_of

# What is asked stands at the start or the end of a long prompt; the middle is usually pasted.
_EDGE = 600
_LONG_MEMORY, _THRESHOLD = 6, 0.45


def _score(item: Item, asked: set[str]) -> float:
    terms = item["terms"]
    shared = [weight for term, weight in terms.items() if term in asked]
    if not shared or max(shared) < 0.6:
        return 0
    # One rare word is enough only when it is much of what was asked; else it takes two that tell.
    if sum(shared) < 1.5 and not (max(shared) >= 1 and len(asked) <= 6):
        return 0
    # Like a cosine, but a long memory or prompt is held against a match only so far.
    length = min(max(sum(terms.values()), 2), _LONG_MEMORY)
    return sum(shared) / math.sqrt(length * math.sqrt(max(len(asked), 4)))


def bearing_on(prompt: str, items: Iterable[Item]) -> list[Item]:
    """Best first."""
    asked = terms_of(prompt if len(prompt) <= 2 * _EDGE else f"{prompt[:_EDGE]} {prompt[-_EDGE:]}")
    scored = [(score, item) for item in items if (score := _score(item, asked)) >= _THRESHOLD]
    scored.sort(key=lambda pair: -pair[0])
    return [item for score, item in scored if score >= 0.6 * scored[0][0]]
