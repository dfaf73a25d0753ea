"""`mind map`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mind_dag.cli.common import all_option, current_project, new_run
from mind_dag.core.errors import MindError

if TYPE_CHECKING:
    from mind_dag.stages.render.mindmark.model import Level, MindMap

_LEVEL = click.Choice(("verbose", "dense", "ultra"))


def _read(file: str) -> tuple[MindMap, Level]:
    from mind_dag.core.files import NotText, read_text, text_of
    from mind_dag.stages.render.mindmark.parsing import parse

    if file != "-":
        return parse(read_text(Path(file)), file)
    try:
        return parse(text_of(sys.stdin.buffer.read()), "<stdin>")
    except NotText as error:
        raise MindError(f"<stdin>:{error.line}: {error.reason}") from None


def _print(text: str) -> None:
    # As bytes, so that a map saved from a console with another code page keeps its symbols.
    click.echo(text.encode(), nl=False)


@click.group("map", invoke_without_command=True)
@click.option("--level", type=_LEVEL, help="By default, the one that the context's pressure calls for.")
@click.option(
    "--transcript",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Take the context use from this Claude Code or Codex transcript, not the latest.",
)
@all_option
@click.pass_context
def mind_map(context: click.Context, level: Level | None, transcript: Path | None, everywhere: bool) -> None:
    """What an agent has loaded, and what it can reach, as a MindMark map."""
    if context.invoked_subcommand:
        if level or transcript or everywhere:
            raise click.UsageError(f"give `{context.invoked_subcommand}` its options after its name")
        return
    from mind_dag.stages.render.mindmark.current import current_map
    from mind_dag.stages.render.mindmark.live import at_its_pressure
    from mind_dag.stages.render.mindmark.writing import render

    run = new_run()
    current = current_map(run, current_project(run, everywhere), transcript)
    _print(render(current, level) if level else at_its_pressure(current))


@mind_map.command()
@click.argument("old")
@click.argument("new", required=False)
def diff(old: str, new: str | None) -> None:
    """What changed from map OLD to NEW, or to the present. The status is 1 if anything did."""
    from mind_dag.stages.render.mindmark.current import current_map
    from mind_dag.stages.render.mindmark.model import LEVELS
    from mind_dag.stages.render.mindmark.operations import differences

    before, level = _read(old)
    if new:
        after, other = _read(new)
        level = max(level, other, key=LEVELS.index)
    else:
        run = new_run()
        after = current_map(run, current_project(run))
    if lines := list(differences(before, after, level)):
        _print("\n".join(lines) + "\n")
        raise click.exceptions.Exit(1)


@mind_map.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--level", type=_LEVEL, help="By default, the fullest among the files.")
def merge(files: tuple[str, ...], level: Level | None) -> None:
    """Print the maps as one. A later file adds its new resources, and replaces those of the same name."""
    from functools import reduce

    from mind_dag.stages.render.mindmark.model import LEVELS
    from mind_dag.stages.render.mindmark.operations import merged
    from mind_dag.stages.render.mindmark.writing import render

    maps, levels = zip(*map(_read, files), strict=True)
    _print(render(reduce(merged, maps), level or min(levels, key=LEVELS.index)))


@mind_map.command()
@click.argument("file", required=False)
def validate(file: str | None) -> None:
    """Check a map, by default the stored one, and its checksums against the files. The status is 1 on drift."""
    from mind_dag.cli.terminal import say
    from mind_dag.core.plurals import counted
    from mind_dag.stages.render.mindmark.current import stored_map
    from mind_dag.stages.render.mindmark.operations import contradictions, drift
    from mind_dag.stages.render.mindmark.stored import map_path

    run = new_run()
    project = current_project(run)
    checked, level = _read(file) if file else (stored_map(run, project), "verbose")
    name = file or map_path(run.home, project)
    if faults := [*contradictions(checked), *drift(checked, project or os.getcwd())]:
        say("\n".join(f"{name}: {fault}" for fault in faults))
        raise click.exceptions.Exit(1)
    sums = sum(bool(each.checksum) for each in checked.resources)
    drift_note = f"no drift in {counted(sums, 'file')}" if sums else "no checksums to check"
    say(f"{name}: a valid {level} map of {counted(len(checked.resources), 'resource')}; {drift_note}")


@mind_map.command()
@click.argument("file")
@click.option("--level", type=_LEVEL, required=True)
def convert(file: str, level: Level) -> None:
    """Print a map at another level. FILE may be - for standard input."""
    from mind_dag.stages.render.mindmark.writing import render

    _print(render(_read(file)[0], level))


COMMANDS = (mind_map,)
