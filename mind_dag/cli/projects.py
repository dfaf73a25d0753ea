"""`mind project`."""

import os

import click

from mind_dag.cli.common import json_option, new_run, refresh
from mind_dag.core.errors import MindError


@click.group()
def project() -> None:
    """List, move or remove registered projects."""


@project.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the registered projects."""
    from mind_dag.cli.terminal import print_rows

    run = new_run()
    rows = [
        {
            "path": held.path,
            "exists": os.path.isdir(held.path),
            "targets": ", ".join(run.targets_of(held)) if held.write_block else "",
            "former_paths": ", ".join(old for old, now in run.registry.aliases.items() if now == held.path),
        }
        for held in run.registry.projects
    ]
    print_rows(rows, as_json=as_json, empty="No projects. Run `mind init` in one.")


@project.command()
@click.argument("old")
@click.argument("new", type=click.Path(exists=True, file_okay=False))
def move(old: str, new: str) -> None:
    """Say that the history under OLD belongs to the project at NEW."""
    from mind_dag.cli.terminal import note
    from mind_dag.core.repositories import absolute, within
    from mind_dag.settings.registry import edit_registry

    if (old := absolute(old)) == (new := absolute(new)):
        raise MindError(f"{old} and {new} are the same folder")
    with edit_registry(new_run().home) as registry:
        registry.move(old, new)
    run = refresh()
    hint = "" if run.registry.project(new) else " Run `mind init` there to read it."
    note(f"History under {old} now belongs to {new}.{hint}")
    folders = run.store.snapshot().read("raw_events", [new], columns=["cwd"])["cwd"].drop_nulls().unique()
    if not hint and all(within(folder, old) is None for folder in folders):
        note(f"warning: no history was found under {old}; check its spelling")


@project.command()
@click.argument("path", default=".")
def remove(path: str) -> None:
    """Unregister a project and take its block out. Its stored history stays."""
    from mind_dag.cli.terminal import note
    from mind_dag.core.repositories import absolute
    from mind_dag.settings.registry import edit_registry

    with edit_registry(new_run().home) as registry:
        if not (held := registry.project(absolute(path)) or (path == "." and registry.containing(os.getcwd()))):
            raise MindError(f"{absolute(path)} is not a registered project; see `mind project list`")
        registry.projects.remove(held)
    refresh()
    note(f"Removed {held.path}.")


COMMANDS = (project,)
