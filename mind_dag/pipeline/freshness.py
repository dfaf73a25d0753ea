"""Which stages a run would have work for, found without doing any."""

from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, signature
from mind_dag.core.markers import read_block
from mind_dag.pipeline.running import stamp_of
from mind_dag.pipeline.stages import STAGES, Stage
from mind_dag.publish.ledger import distinct_files, load_ledger
from mind_dag.stages.ingest.discovery import source_files
from mind_dag.stages.ingest.history import changed_files, load_cursors
from mind_dag.stages.ingest.projects import changed_projects
from mind_dag.stages.ingest.remembered import remembered_changed
from mind_dag.stages.run import Run


def _block_in(path: str) -> str | None:
    try:
        return read_block(Path(path).read_bytes())
    except (OSError, MindError):
        return None


def pending_work(run: Run) -> tuple[list[Stage], str]:
    """The affected stages in order, and a fingerprint of what affects them."""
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
    stamps = {stage.name: stamp_of(stage, run, snapshot) for stage in STAGES}
    stages = []
    for stage in STAGES:
        outdated = snapshot.manifest.stamps.get(stage.name) != stamps[stage.name]
        # An edit to a block may be a rule to forget.
        if outdated or changed.intersection(stage.inputs) or (edited and stage.name == "memories"):
            stages.append(stage)
            changed.update(stage.tables)
    return stages, digest(files, projects, stamps, run.verdicts, edited)
