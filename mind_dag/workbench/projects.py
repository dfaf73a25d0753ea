"""The projects to choose from."""

import os
from collections import Counter

import polars as pl

from mind_dag.core import repositories
from mind_dag.stages.run import Run


def name_of(project: str | None) -> str:
    return repositories.name_of(project) if project else "no project"


def by_name(run: Run) -> dict[str, str]:
    """Paths by name: the one to open on, the registered ones, then the others, the latest worked on first."""
    sessions = run.store.snapshot().read("sessions", columns=["project", "ended_at"]).drop_nulls()
    latest = sessions.sort("ended_at", descending=True)["project"].unique(maintain_order=True)
    registered = dict.fromkeys(project.path for project in run.registry.projects)
    paths = sorted(dict.fromkeys([*latest, *registered]), key=lambda path: path not in registered)
    opening = opening_project(run, paths)
    paths.sort(key=lambda path: path != opening)
    namesakes = Counter(map(name_of, paths))
    # One name is marimo's own, for no choice.
    return {path if namesakes[name_of(path)] > 1 or name_of(path) == "--" else name_of(path): path for path in paths}


def opening_project(run: Run, paths: list[str]) -> str | None:
    """The one that we are in, or else the first that has rules to show."""
    if project := run.registry.containing(os.getcwd()):
        return project.path
    in_block = (pl.col("status") == "active") & pl.col("omitted_kind").is_null()
    with_rules = set(run.store.snapshot().read("memories", columns=["project"], where=in_block)["project"])
    return min(paths, key=lambda path: path not in with_rules, default=None)
