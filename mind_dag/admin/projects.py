"""Registering a project: its root, its target and its notes file."""

import os
from datetime import date
from pathlib import Path

from mind_dag.admin.demo import stage_demo
from mind_dag.core.errors import MindError
from mind_dag.core.files import write_atomic
from mind_dag.core.home import BACKUPS_FOLDER, CONFIG_FILE, default_home
from mind_dag.core.repositories import absolute, repository_of
from mind_dag.pipeline.running import index
from mind_dag.publish.safe_write import edit_file, resolve_target
from mind_dag.publish.targets import default_target
from mind_dag.settings.registry import Project, Registry, Source, edit_registry
from mind_dag.sources.notes import notes_path
from mind_dag.stages.run import Reporter, Run

_TEMPLATE = """\
<!-- Notes for mind-dag: one thought a line, under a `## YYYY-MM-DD` heading. Start a line with
     decided: (and say because), problem:, fixed:, learned:, gotcha: or next:. KEY: pins a line. -->

# {name}

## Project State
- Goal:
- Stack:
- Blocked:

## Gotchas

## {today}
"""


def project_root(path: Path | None) -> str:
    """The project that `mind init` means: a folder given by name, or else the repository that we are in."""
    folder = absolute(path or os.getcwd())
    if not os.path.isdir(folder):
        raise MindError(f"{path}: no such folder")
    repository = repository_of(folder)
    is_checkout = os.path.exists(os.path.join(folder, ".git"))
    root = repository if repository and (path is None or is_checkout) else folder
    if root in (absolute(Path.home()), Path(root).anchor):
        raise MindError(f"{root} is not a project. Run this inside a project, or name one: mind init PATH")
    return root


def register(registry: Registry, root: str) -> Project:
    if not (project := registry.project(root)):
        project = Project(root, targets=(default_target(Path(root)),))
        registry.projects.append(project)
        registry.aliases.pop(root, None)
    project.write_block = True
    return project


def create_notes(run: Run, root: Path) -> bool:
    path = notes_path(root)
    if os.path.lexists(path):
        return False
    template = _TEMPLATE.format(name=root.name, today=date.today()).encode()
    try:
        path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise MindError(f"{path.parent}: cannot create: {error.strerror}") from error
    with run.store.lock():
        return edit_file(
            resolve_target(path, root), lambda held: template if held is None else held, run.home / BACKUPS_FOLDER
        )


def run_demo(folder: Path, reporter: Reporter | None = None) -> Run:
    """Lay the sample out in `folder` and index it there, away from the user's own history and store."""
    folder = Path(absolute(folder))
    root, home = stage_demo(folder, date.today()), default_home(folder)
    with edit_registry(home) as registry:
        register(registry, str(root))
        registry.sources.append(Source("claude-code", str(folder / ".claude" / "projects")))
        write_atomic(home / CONFIG_FILE, b"[sources]\ndiscover = false\n")
    index(run := Run(home, embed=False, reporter=reporter))
    return run
