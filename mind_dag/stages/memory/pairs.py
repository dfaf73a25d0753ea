"""The model's opinion on rules that may be repeats or reversals of each other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mind_dag.core.errors import MindError
from mind_dag.stages.extract.replies import uses_model
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD
from mind_dag.store.transaction import frame_of

if TYPE_CHECKING:
    from mind_dag.stages.memory.statements import Judge

_STAMP = "pairs_consulted"


def pair_version(run: Run) -> str:
    if not uses_model(run):
        return ""
    from mind_dag.stages.extract import llm

    return f"{llm.backend_identity(run.config.extract)}@{llm.comparison_version(run.home)}"


def judge_of(run: Run, snapshot: Snapshot) -> Judge:
    from mind_dag.stages.memory.statements import Judge

    if not uses_model(run):
        return Judge()
    replies = snapshot.read("replies", ["pairs"]).sort("reply")
    return Judge(dict(replies.select("key", "reply").iter_rows()), pair_version(run))


def consult_on_pairs(run: Run) -> bool:
    """Whether there are new replies."""
    snapshot = run.store.snapshot()
    stamp = f"{snapshot.version('conflicts')}:{pair_version(run)}"
    if not (run.consult and uses_model(run)) or snapshot.manifest.stamps.get(_STAMP) == stamp:
        return False
    from mind_dag.stages.extract import llm

    judge, settings = judge_of(run, snapshot), run.config.extract
    doubts = snapshot.read("conflicts", columns=["older", "newer"]).unique().sort("older", "newer").rows()
    pairs = [pair for pair in doubts if not judge.answered(*pair)]
    try:
        answers = (
            list(llm.compare_pairs(pairs, llm.open_backend(settings, run.home), settings, run.home)) if pairs else []
        )
    except MindError as error:
        run.reporter.warn(f"{error}; the local back end stands in")
        return False
    rows = [{"key": judge.key(*pair), "reply": reply, SHARD: "pairs"} for pair, reply in answers if reply]
    with run.store.write() as transaction:
        transaction.append("replies", frame_of("replies", rows))
        if len(rows) == len(pairs):
            transaction.manifest.stamps[_STAMP] = stamp
    return bool(rows)
