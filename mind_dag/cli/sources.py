"""`mind source`."""

import os
from pathlib import Path

import click

from mind_dag.cli.common import json_option, new_run
from mind_dag.core.errors import MindError


@click.group()
def source() -> None:
    """Add, list or remove further sources."""


@source.command()
@click.argument("kind")
@click.argument("path", type=click.Path())
@click.option("--project", type=click.Path(), help="File everything in it under this project.")
def add(kind: str, path: str, project: str | None) -> None:
    """Add a file, or a folder to search. It is read whole by the next `mind index`."""
    from mind_dag.cli.terminal import note
    from mind_dag.core.plurals import counted
    from mind_dag.core.repositories import absolute
    from mind_dag.settings.registry import Source, edit_registry
    from mind_dag.sources.kinds import KINDS
    from mind_dag.stages.ingest.discovery import files_in

    if (kind := kind.lower()) not in KINDS:
        raise MindError(f"unknown kind of source {kind!r}; the kinds are {', '.join(KINDS)}")
    if not os.path.exists(path := absolute(path)):
        raise MindError(f"{path}: no such file or folder")
    with edit_registry(new_run().home) as registry:
        others = [held for held in registry.sources if (held.kind, held.path) != (kind, path)]
        registry.sources = [*others, Source(kind, path, project and absolute(project))]
    found = sum(not file.fault for file in files_in(KINDS[kind], path))
    note(f"Added {path}: {counted(found, f'{kind} file')}." + (" Run `mind index` to read." if found else ""))


@source.command("list")
@json_option
def list_sources(as_json: bool) -> None:
    """List the sources that were added, and the agent folders that were found."""
    from mind_dag.cli.terminal import print_rows
    from mind_dag.settings.registry import Source
    from mind_dag.sources.kinds import KINDS
    from mind_dag.stages.ingest.discovery import files_in

    run = new_run()
    roots = [Path(project.path) for project in run.projects]
    homes = [
        Source(kind.name, str(home))
        for kind in KINDS.values()
        for home in (*kind.homes(), *(place for root in roots for place in kind.in_project(root)))
        if os.path.exists(home)
    ]
    rows = [
        {
            "kind": held.kind,
            "path": held.path,
            "project": held.project,
            "origin": origin,
            "files": sum(1 for _ in files_in(KINDS[held.kind], held.path)) if held.kind in KINDS else 0,
        }
        for origin, group in (("added", run.registry.sources), ("found", homes if run.config.sources.discover else []))
        for held in group
    ]
    print_rows(rows, as_json=as_json, empty="No sources. Add one with `mind source add KIND PATH`.")


@source.command()
@click.argument("words", nargs=-1, required=True, metavar="[KIND] PATH")
def remove(words: tuple[str, ...]) -> None:
    """Stop reading a source. What was read from it stays."""
    from mind_dag.cli.terminal import note
    from mind_dag.core.repositories import absolute
    from mind_dag.settings.registry import edit_registry

    *kinds, path = words
    with edit_registry(new_run().home) as registry:
        kept = [s for s in registry.sources if s.path != absolute(path) or (kinds and [s.kind] != kinds)]
        if kept == registry.sources:
            raise MindError(f"{path} is not an added source; see `mind source list`")
        registry.sources = kept
    note(f"Removed {path}. What was read from it stays in the store.")


COMMANDS = (source,)
