"""What a block depends on besides the tables. Cheap enough to gather on every run."""

import os
from pathlib import Path

from msgspec import Struct

from mind_dag.core.errors import MindError
from mind_dag.core.repositories import git_of
from mind_dag.settings.config import Context
from mind_dag.settings.registry import Project
from mind_dag.sources.notes import notes_path
from mind_dag.stages.extract.gotchas import Gotcha, load_gotchas
from mind_dag.stages.extract.stack import detect_stack
from mind_dag.stages.memory.instructions import relies_on_agents_md
from mind_dag.stages.render.handover.choosing import checked_out
from mind_dag.stages.run import Run

PRIVATE_FILE = "CLAUDE.local.md"


class ProjectSetup(Struct, frozen=True):
    limits: Context
    targets: tuple[str, ...]
    stack: tuple[str, ...]
    has_notes: bool
    relies_on_agents_md: bool
    # The targets that hold only lasting lines. With none, every target holds the single block.
    shared: tuple[str, ...] = ()
    # Only with a private file: a single block must not change because git moved.
    branch: str | None = None


def shared_files(run: Run, project: Project) -> tuple[str, ...]:
    if run.config_for(project.path).context.single_block or not git_of(Path(project.path)):
        return ()
    return tuple(target for target in run.targets_of(project) if os.path.basename(target) != PRIVATE_FILE)


def project_setups(run: Run) -> dict[str, ProjectSetup]:
    return {project.path: _look(run, project) for project in run.projects}


def _look(run: Run, project: Project) -> ProjectSetup:
    root, shared = Path(project.path), shared_files(run, project)
    return ProjectSetup(
        limits=run.config_for(project.path).context,
        targets=run.targets_of(project),
        stack=tuple(detect_stack(root)),
        has_notes=os.path.isfile(notes_path(root)),
        relies_on_agents_md=relies_on_agents_md(root, to_be_written="AGENTS.md" in shared),
        shared=shared,
        branch=checked_out(root) if shared else None,
    )


def global_gotchas(run: Run) -> list[Gotcha]:
    try:
        return load_gotchas(run.home)
    except MindError as error:
        run.reporter.warn(f"{error} (global gotchas are left out)")
        return []
