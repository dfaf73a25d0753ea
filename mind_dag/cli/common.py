"""Options and first steps that several commands share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from mind_dag.core.errors import MindError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mind_dag.stages.run import Run

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
all_option = click.option("--all", "everywhere", is_flag=True, help="Every project, not just this one.")
no_embed_option = click.option("--no-embed", is_flag=True, help="Leave the embedding of messages for later.")


def new_run(*, full: bool = False, embed: bool = False, consult: bool = False) -> Run:
    """By default a quick one, which calls no model."""
    from mind_dag.cli.terminal import TerminalReporter
    from mind_dag.core.home import mind_home
    from mind_dag.stages.run import Run

    return Run(mind_home(), full=full, embed=embed, consult=consult, reporter=TerminalReporter())


def current_project(run: Run, everywhere: bool = False) -> str | None:
    project = None if everywhere else run.registry.containing(os.getcwd())
    return project.path if project else None


def required_project(run: Run) -> str:
    if project := current_project(run):
        return project
    raise MindError(f"{os.getcwd()} is not in a registered project. Run `mind init` there, or pass --all.")


def refresh(run: Run | None = None) -> Run:
    """Index, and leave with status 1 if an output could not be written."""
    from mind_dag.pipeline.running import index

    run = run or new_run()
    index(run)
    if run.reporter.failures:
        raise click.exceptions.Exit(1)
    return run


def shown_columns(row: Mapping[str, object]) -> dict[str, object]:
    from mind_dag.store.schemas import SHARD

    return {name: value for name, value in row.items() if name != SHARD}
