"""The model's opinion on rules that may be repeats or reversals of each other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mind_dag.stages.extract.replies import uses_model
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD, Row

if TYPE_CHECKING:
    from mind_dag.stages.memory.statements import Comparer


def pair_version(run: Run) -> str:
    if not uses_model(run):
        return ""
    from mind_dag.stages.extract import llm

    return f"{llm.backend_identity(run.config.extract)}@{llm.comparison_version(run.home)}"


def comparer_of(run: Run, snapshot: Snapshot) -> Comparer:
    from mind_dag.stages.memory.statements import Comparer

    if not uses_model(run):
        return Comparer()
    replies = snapshot.read("replies", ["pairs"]).sort("reply")
    return Comparer(dict(replies.select("key", "reply").iter_rows()), pair_version(run))


def ask_about_pairs(run: Run, snapshot: Snapshot) -> list[Row | None]:
    """A row of `replies` for each doubtful pair that has none, or None where the model gave no answer."""
    from mind_dag.stages.extract import llm

    comparer, settings = comparer_of(run, snapshot), run.config.extract
    doubts = snapshot.read("conflicts", columns=["older", "newer"]).unique().sort("older", "newer").rows()
    if not (pairs := [pair for pair in doubts if not comparer.answered(*pair)]):
        return []
    answers = dict(llm.compare_pairs(pairs, llm.open_backend(settings, run.home), settings, run.home))
    return [
        {"key": comparer.key(*pair), "reply": answers[pair], SHARD: "pairs"} if answers.get(pair) else None
        for pair in pairs
    ]
