"""Running the steps that are due."""

import time
from collections.abc import Sequence

from mind_dag.pipeline.building import build, rebuild
from mind_dag.pipeline.journal import note_run
from mind_dag.pipeline.repair import guarded
from mind_dag.pipeline.step import Stage, Step, Task
from mind_dag.pipeline.steps import STEPS
from mind_dag.stages.run import Run

# How often one task may start the pass over.
_MAX_ROUNDS = 3


def index(run: Run, steps: Sequence[Step] = STEPS, *, write_files: bool = True) -> None:
    due = [step for step in steps if write_files or not (isinstance(step, Task) and step.writes_files)]

    def run_all() -> None:
        with run.reporter.progress("Indexing", len(due)) as advance:
            for number, step in enumerate(due):
                _settle(step, due[:number], run)
                advance(1)

    # Damage met half-way makes the earlier steps due again, so the whole pass is repeated.
    guarded(run, run_all, rebuild)


def run_step(step: Step, run: Run) -> bool:
    """One step by itself. True if it changed something that earlier steps read."""
    changed: list[bool] = []
    guarded(run, lambda: changed.append(_perform(step, run)), rebuild)
    return any(changed)


def run_part(steps: Sequence[Step], run: Run) -> None:
    """Some steps of a pass whose earlier steps have been run already, and may have to catch up."""
    names = [step.name for step in STEPS]

    def run_all() -> None:
        for step in steps:
            _settle(step, STEPS[: names.index(step.name)], run)

    guarded(run, run_all, rebuild)


def _settle(step: Step, earlier: Sequence[Step], run: Run) -> None:
    for _ in range(_MAX_ROUNDS):
        if not _perform(step, run):
            break
        _catch_up(earlier, run)


def _catch_up(earlier: Sequence[Step], run: Run) -> None:
    """So that the rest of the pass works from what a task has just changed, and the next run finds nothing new."""
    for step in earlier:
        if isinstance(step, Stage) or step.group == "sources":
            _perform(step, run, force=False)


def _perform(step: Step, run: Run, *, force: bool = True) -> bool:
    before, written, started = run.store.snapshot(), len(run.reporter.written), time.monotonic()
    if isinstance(step, Stage):
        start_over, worked = False, build(step, run, force=force)
    else:
        start_over, worked = bool(step.work(run)), True
    if worked and run.origin != "dagster":
        after = run.store.snapshot()
        changed = any(after.version(table) != before.version(table) for table in step.tables)
        first = step.name in after.manifest.stamps.keys() - before.manifest.stamps.keys()
        if changed or first or run.full or len(run.reporter.written) > written:
            rows = {table: after.rows(table) for table in (*step.tables, "problems")}
            note_run(run.home, run.origin, step.name, rows, time.monotonic() - started)
    return start_over
