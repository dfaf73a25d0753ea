"""What was learned and dropped lately, what awaits review, and what is stale."""

import os
from collections.abc import Iterator

import polars as pl

from mind_dag.stages.extract.replies import uses_model
from mind_dag.stages.ingest.cursors import changed_files, load_cursors
from mind_dag.stages.ingest.discovery import source_files
from mind_dag.stages.ingest.projects import changed_projects
from mind_dag.stages.memory.reasons import NoteKind
from mind_dag.stages.memory.review import list_memories
from mind_dag.stages.run import Run
from mind_dag.store.rows import MemoryRow

_LATELY = 5


def lately(run: Run, project: str | None) -> tuple[list[MemoryRow], list[MemoryRow]]:
    """The memories most recently learned, and those most recently dropped."""
    memories = sorted(list_memories(run.store.snapshot(), project), key=lambda m: m["changed_at"], reverse=True)
    learned = [memory for memory in memories if memory["status"] == "active"]
    faded = (NoteKind.FADED, NoteKind.STOPPED)
    dropped = [m for m in memories if m["status"] in ("superseded", "forgotten") or m["note_kind"] in faded]
    return learned[:_LATELY], dropped[:_LATELY]


def stale(run: Run, project: str | None) -> Iterator[str]:
    snapshot = run.store.snapshot()
    if waiting := len(changed_files(run, source_files(run), load_cursors(snapshot))):
        yield f"History files not yet read: {waiting}. Run `mind index`."
    for path in changed_projects(run, snapshot):
        if project in (None, path):
            yield f"{path} has changed since the last index. Run `mind index`."
    for held in run.registry.projects:
        if project is None and not os.path.isdir(held.path):
            yield f"{held.path} is gone. Use `mind project move` or `mind project remove`."
    unfinished = snapshot.read("analysis_runs", where=pl.col("status") != "done")
    for (status, error), runs in sorted(unfinished.group_by("status", "error"), key=lambda group: repr(group[0])):
        cause = f" ({error})" if error else ""
        yield f"Analysis {status} for {runs['chunk_id'].n_unique()} conversations{cause}. `mind index` tries again."
    if problems := snapshot.rows("problems"):
        yield f'Records that could not be read: {problems}. See `mind sql "from problems"`.'


def model_use(run: Run) -> str:
    from mind_dag.stages.extract import llm

    settings = run.config.extract
    if not uses_model(run):
        return "local (nothing leaves this machine)"
    spent = f"{llm.spent_today(run.home):,} of {settings.daily_token_budget:,} tokens used today"
    return f"{llm.backend_identity(settings)}, {spent}"
