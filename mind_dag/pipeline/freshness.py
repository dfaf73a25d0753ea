"""The sources, and which of them a run would have work for, found without doing any."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, signature
from mind_dag.core.markers import read_block
from mind_dag.pipeline import stamps
from mind_dag.pipeline.building import stamp_of
from mind_dag.pipeline.reading import remembered_changed
from mind_dag.pipeline.steps import STAGES
from mind_dag.publish.ledger import distinct_files, load_ledger
from mind_dag.stages.ingest.cursors import changed_files, load_cursors
from mind_dag.stages.ingest.discovery import source_files
from mind_dag.stages.ingest.projects import changed_projects
from mind_dag.stages.ingest.saves import waiting_saves
from mind_dag.stages.memory.instructions import all_instructions
from mind_dag.stages.run import Run


@dataclass(frozen=True)
class Source:
    """Something outside the store that steps read."""

    name: str
    description: str
    # What of it is waiting for a task. Empty when nothing is.
    unread: Callable[[Run], object] = lambda run: None
    # What of it goes into stages' settings.
    content: Callable[[Run], object] = lambda run: None


def _block_in(path: str) -> str | None:
    try:
        return read_block(Path(path).read_bytes())
    except (OSError, MindError):
        return None


def _edited_blocks(run: Run) -> object:
    files = distinct_files(load_ledger(run.store.snapshot()))
    return [(path, signature(path)) for path, held in files if _block_in(path) != held.body]


SOURCES = (
    Source(
        "transcripts",
        "Agents' transcripts, chat exports, mail and messages.",
        unread=lambda run: changed_files(run, source_files(run), load_cursors(run.store.snapshot())),
    ),
    Source(
        "projects",
        "The registered projects' notes, code comments and commits.",
        unread=lambda run: changed_projects(run, run.store.snapshot()),
    ),
    Source("saves", "The saves that the watcher has noted.", unread=lambda run: [p.name for p in waiting_saves(run)]),
    Source(
        "verdict_log",
        "What the user remembered, accepted, edited or forgot.",
        unread=lambda run: remembered_changed(run, run.store.snapshot()),
        content=lambda run: run.verdicts,
    ),
    Source(
        "instructions",
        "The user's own instruction files, and their edits to a block.",
        unread=_edited_blocks,
        content=lambda run: [list(files.values()) for files in all_instructions(run).values()],
    ),
    Source(
        "settings",
        "The configuration, the registered projects and sources, the date and the time zone.",
        content=lambda run: (run.config, run.project_configs, run.registry, run.today, run.zone),
    ),
)


def changed_sources(run: Run, before: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The sources that call for a run, and what to pass as `before` next time.

    Nothing is named twice, since the run between could do nothing about it; nor is what another door has dealt with.
    """
    snapshot = run.store.snapshot()
    if not (run.registry.projects or run.registry.sources or run.verdicts or snapshot.manifest.generation):
        return [], {}
    wanted = {stage.name: stamp_of(stage, run, snapshot) for stage in STAGES}
    due = {name: stamp for name, stamp in wanted.items() if stamps.held(snapshot, name) != stamp}
    changed, seen = [], {"stages": digest(due)}
    for source in SOURCES:
        unread, content = source.unread(run), digest(source.content(run))
        now = {source.name: content, f"{source.name}.unread": digest(unread)}
        news = {key for key in now if now[key] != before.get(key)}
        if (unread and news) or (due and before and source.name in news):
            changed.append(source.name)
        seen |= now
    # A new release, a run that stopped half-way or a setting that no source names. All steps follow `settings`.
    if due and not changed and seen["stages"] != before.get("stages"):
        changed.append("settings")
    return changed, seen
