"""Registering a project: its root and its target."""

import os
from datetime import date
from pathlib import Path

from mind_dag.admin.demo import stage_demo
from mind_dag.core.errors import MindError
from mind_dag.core.files import write_atomic
from mind_dag.core.home import CONFIG_FILE, default_home
from mind_dag.core.repositories import absolute, repository_of
from mind_dag.pipeline.running import index
from mind_dag.publish.targets import default_targets
from mind_dag.settings.registry import Project, Registry, Source, edit_registry
from mind_dag.stages.run import Reporter, Run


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
        project = Project(root, targets=default_targets(Path(root)))
        registry.projects.append(project)
        registry.aliases.pop(root, None)
    project.write_block = True
    return project


def choose_targets(run: Run, roots: list[str]) -> None:
    """For projects that were just registered, now that their history says which agents are in use."""
    typed = run.store.snapshot().read("raw_events", roots, columns=["project", "role", "source"]).filter(role="user")
    with edit_registry(run.home) as registry:
        for project in registry.projects:
            if project.path in roots:
                agents = set(typed.filter(project=project.path)["source"])
                project.targets = default_targets(Path(project.path), agents)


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
