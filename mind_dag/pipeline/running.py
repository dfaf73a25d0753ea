"""Running the stages that are due."""

import pkgutil
import time
from collections.abc import Callable, Collection

from mind_dag.core.files import digest
from mind_dag.pipeline.journal import note_run
from mind_dag.pipeline.repair import guarded
from mind_dag.pipeline.stages import STAGES, Stage
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot, Transaction

_MAX_ROUNDS = 3


def _stamp(stage: Stage, settings: str, snapshot: Snapshot) -> str:
    return f"{stage.version}:{digest([snapshot.version(table) for table in stage.inputs], settings)}"


def stamp_of(stage: Stage, run: Run, snapshot: Snapshot) -> str:
    """Differs from the stored stamp when the stage has work to do."""
    return _stamp(stage, digest(stage.settings(run)), snapshot)


def _build_in(transaction: Transaction, stage: Stage, run: Run, settings: str) -> None:
    manifest = transaction.manifest
    if run.full or not manifest.stamps.get(stage.name, "").startswith(f"{stage.version}:"):
        manifest.shard_stamps[stage.name] = dict.fromkeys(manifest.shard_stamps.get(stage.name, {}), "")
    elif run.days:
        from mind_dag.stages.timeline.periods import Period, shards_active_in

        active, stamps = shards_active_in(transaction, Period(*run.days)), manifest.shard_stamps.get(stage.name, {})
        stamps.update({shard: "" for shard in stamps if shard.removeprefix("block:") in active})
    _builder(stage)(run, transaction)
    manifest.stamps[stage.name] = _stamp(stage, settings, transaction)


def _builder(stage: Stage) -> Callable[[Run, Transaction], None]:
    function: Callable[[Run, Transaction], None] = pkgutil.resolve_name(f"mind_dag.{stage.build}")
    return function


def rebuild(run: Run, transaction: Transaction, tables: Collection[str]) -> None:
    """Make these tables again after damage. The settings may lie in a damaged file, so the stage stays due."""
    for stage in STAGES:
        if not set(tables).isdisjoint(stage.tables):
            _build_in(transaction, stage, run, settings="")


def build(stage: Stage, run: Run) -> None:
    """Bring one stage's tables up to date, if they are not."""
    settings = digest(stage.settings(run))
    snapshot = run.store.snapshot()
    if not (run.full or run.days) and snapshot.manifest.stamps.get(stage.name) == _stamp(stage, settings, snapshot):
        return
    started = time.monotonic()
    _builder(stage)  # imported before the lock is taken
    with run.store.write() as transaction:
        _build_in(transaction, stage, run, settings)
    changed = any(transaction.version(table) != snapshot.version(table) for table in stage.tables)
    if run.origin != "dagster" and (changed or run.full or stage.name not in snapshot.manifest.stamps):
        rows = {table: transaction.rows(table) for table in (*stage.tables, "problems")}
        note_run(run.home, run.origin, stage.name, rows, time.monotonic() - started)


def run_stage(stage: Stage, run: Run, *, write_files: bool = True) -> None:
    guarded(run, lambda: _run_stage(stage, run, write_files), rebuild)


def _run_stage(stage: Stage, run: Run, write_files: bool) -> None:
    if stage.before:
        stage.before(run)
    build(stage, run)
    for _ in range(_MAX_ROUNDS):
        if not (stage.again and stage.again(run)):
            break
        build(stage, run)
    if not write_files:
        return
    if stage.after:
        stage.after(run)
    # Our comments move the user's lines, so the notes are read again at once and the next run finds nothing new.
    for _ in range(_MAX_ROUNDS):
        if not (stage.reread and stage.reread(run)):
            break
        for earlier in STAGES[: STAGES.index(stage) + 1]:
            _run_stage(earlier, run, write_files=False)


def index(run: Run, *, write_files: bool = True) -> None:
    def run_all() -> None:
        with run.reporter.progress("Indexing", len(STAGES)) as advance:
            for stage in STAGES:
                _run_stage(stage, run, write_files)
                advance(1)

    # Damage met half-way makes the earlier stages due again, so the whole pass is repeated.
    guarded(run, run_all, rebuild)
