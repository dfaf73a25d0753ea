"""What the hooks' pages depend on, and writing them out."""

from mind_dag.core.files import digest
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot

HOOK_PAGES = "hooks"


def page_name(project: str) -> str:
    return f"projects/{digest(project)}.json"


def block_versions(run: Run, snapshot: Snapshot) -> dict[str, int | None]:
    """Of each project's block. `documents` as a whole cannot be an input, since this stage adds to it."""
    versions = snapshot.versions("documents")
    return {p.path: versions.get(f"block:{p.path}") if p.write_block else None for p in run.registry.projects}


def page_settings(run: Run) -> object:
    return run.home, run.config.hooks, run.registry.aliases, block_versions(run, run.store.snapshot())
