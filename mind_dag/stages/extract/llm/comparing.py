"""Asking a model whether a newer rule repeats or reverses an older one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm.backends.base import Backend
from mind_dag.stages.extract.llm.batches import Form, item
from mind_dag.stages.extract.llm.calls import Calls
from mind_dag.stages.extract.llm.prompts import comparison_prompt
from mind_dag.stages.extract.llm.replies import entries

RELATIONS = ("same", "reversal", "different")


def compare_pairs(
    pairs: Sequence[tuple[str, str]], backend: Backend, settings: Extract, home: Path | None
) -> Iterator[tuple[tuple[str, str], str | None]]:
    """Each distinct (older, newer) pair with its relation, or with None when there is no answer yet."""
    by_item = {item(older=older, newer=newer): (older, newer) for older, newer in pairs}
    form = Form(comparison_prompt(home).text, "pairs")
    for outcome in Calls(form, _relations, backend, settings, home).run(list(by_item)):
        for position, line in enumerate(outcome.items):
            yield by_item[line], outcome.values[position] if outcome.values else None


def _relations(reply: str, count: int) -> list[str | None]:
    said = {position: str(entry.get("relation")).lower() for position, entry in entries(reply, "pairs", count)}
    return [said[position] if said.get(position) in RELATIONS else None for position in range(count)]
