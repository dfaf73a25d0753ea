"""What the hooks' pages depend on besides the tables."""

from mind_dag.core.files import digest
from mind_dag.stages.run import Run

HOOK_PAGES = "hooks"


def page_name(project: str) -> str:
    return f"projects/{digest(project)}.json"


def page_settings(run: Run) -> object:
    projects = [(project.path, project.write_block) for project in run.registry.projects]
    return run.home, run.config.hooks, run.registry.aliases, projects
