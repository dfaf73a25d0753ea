"""Which steps a run would have work for, found without doing any."""

from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, signature
from mind_dag.core.markers import read_block
from mind_dag.pipeline import stamps
from mind_dag.pipeline.building import stamp_of
from mind_dag.pipeline.reading import remembered_changed
from mind_dag.pipeline.step import Step
from mind_dag.pipeline.steps import STAGES, STEPS
from mind_dag.publish.ledger import distinct_files, load_ledger
from mind_dag.stages.ingest.cursors import changed_files, load_cursors
from mind_dag.stages.ingest.discovery import source_files
from mind_dag.stages.ingest.projects import changed_projects
from mind_dag.stages.run import Run


def _block_in(path: str) -> str | None:
    try:
        return read_block(Path(path).read_bytes())
    except (OSError, MindError):
        return None


def pending_work(run: Run) -> tuple[list[Step], str]:
    """The affected steps in order, and a fingerprint of what affects them."""
    snapshot = run.store.snapshot()
    if not (run.registry.projects or run.registry.sources or run.verdicts or snapshot.manifest.generation):
        return [], ""
    files = changed_files(run, source_files(run), load_cursors(snapshot))
    projects = changed_projects(run, snapshot)
    changed = {"records", "action_records"} if files else set()
    if projects or remembered_changed(run, snapshot):
        changed.add("records")
    edited = [
        (path, signature(path)) for path, held in distinct_files(load_ledger(snapshot)) if _block_in(path) != held.body
    ]
    now = {stage.name: stamp_of(stage, run, snapshot) for stage in STAGES}
    due = {name for name, stamp in now.items() if stamps.held(snapshot, name) != stamp}
    due |= {"records"} if changed else set()
    # An edit to a block may be a rule to forget.
    due |= {"verdicts", "memories"} if edited else set()
    steps = []
    for step in STEPS:
        if step.name in due or changed.intersection(step.inputs):
            steps.append(step)
            changed.update(step.tables, [step.name])
    return steps, digest(files, projects, now, run.verdicts, edited)
