"""`mind purge`, `export` and `import`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mind_dag.cli.common import new_run, refresh
from mind_dag.core.errors import MindError

if TYPE_CHECKING:
    from mind_dag.admin.importing import Imported
    from mind_dag.admin.purge_selection import Effect
    from mind_dag.stages.run import Run

_LISTED, _WIDTH = 8, 100


def _up_to_date() -> Run:
    """An output that cannot be written is no reason to hold up a purge or a backup."""
    from mind_dag.pipeline.running import index

    run = new_run()
    if run.registry.projects or run.registry.sources or run.store.snapshot().manifest.generation:
        index(run, write_files=False)
    return run


def _show(effect: Effect) -> None:
    from mind_dag.cli.terminal import say
    from mind_dag.core.plurals import counted

    def listed(title: str, lines: list[str]) -> None:
        if lines:
            more = [f"and {len(lines) - _LISTED:,} more"] * (len(lines) > _LISTED)
            say("\n  ".join([title, *lines[:_LISTED], *more]))

    def short(text: str) -> str:
        line = " ".join(text.split())
        return line if len(line) <= _WIDTH else f"{line[: _WIDTH - 1]}…"

    counts = counted(len(effect.events), "event"), counted(len(effect.actions), "tool call")
    say(
        f"This removes {', '.join(counts)} and {counted(effect.verdicts, 'verdict')}, and all that was drawn from them."
    )
    listed("Read from:", [f"{path} ({count:,})" for path, count in effect.files.most_common()])
    listed("For example:", [f"{r['ts'].astimezone():%Y-%m-%d} {r['role']}: {short(r['text'])}" for r in effect.samples])
    listed("Memories that go:", [short(text) for text in effect.memories])
    listed("Only the lines that hold it are left out of:", sorted(effect.mirrored))
    say("Backups of edited files, logs and Dagster's run history are deleted whole.")


@click.command()
@click.argument("phrases", nargs=-1, metavar="[PHRASE]...")
@click.option("--regex", is_flag=True, help="Take each PHRASE as a regular expression.")
@click.option("--thread", "threads", multiple=True, metavar="ID", help="A conversation, by its id or the start of it.")
@click.option("--source", "sources", multiple=True, metavar="PATH|KIND", help="All that was read from there.")
@click.option("--ignored", is_flag=True, help="The stored records that [ignore] rules hide.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def purge(
    phrases: tuple[str, ...], regex: bool, threads: tuple[str, ...], sources: tuple[str, ...], ignored: bool, yes: bool
) -> None:
    """Delete a source, a thread, or whatever holds a phrase, for good.

    Case and spacing do not matter in a phrase. Give - to type it at a prompt, out of the shell's history.
    """
    from mind_dag.admin.purge_selection import Request, plan_purge
    from mind_dag.cli.terminal import note, say
    from mind_dag.pipeline.erasing import record_purge, remove_old_parts
    from mind_dag.settings.purges import unfinished_marker

    if not (phrases or threads or sources or ignored):
        raise click.UsageError("say what to purge: a phrase, --thread, --source or --ignored")
    phrases = tuple(click.prompt("Phrase", err=True) if phrase == "-" else phrase for phrase in phrases)
    run = _up_to_date()
    planned, effect = plan_purge(run, Request(phrases, regex, threads, sources, ignored))
    if effect:
        _show(effect)
    elif planned.phrases or planned.sources:
        say("No stored record matches. A purge still clears backups, logs and caches.")
    else:
        say("Nothing stored matches, so nothing was purged.")
        return
    if planned.phrases or planned.threads:
        say(f"Whatever {'holds the phrase' if planned.phrases else 'is said in the thread'} later is left out too.")
    if not yes:
        click.confirm("There is no undo. Purge?", abort=True)
    record_purge(run, planned)
    run = refresh()
    with run.store.write() as transaction:
        remove_old_parts(transaction)
    if unfinished_marker(run.home).exists():
        note("Another run is calling a model. The next `mind index` removes any reply that it stores about this.")
    note("Purged. The original files, your own notes, git history and earlier exports are as they were.")


@click.command("export")
@click.argument("file", type=click.Path(path_type=Path))
def export_command(file: Path) -> None:
    """Write your history, verdicts and purges to FILE, a zip, as a backup or for another machine."""
    from mind_dag.admin.exporting import check_destination, export
    from mind_dag.cli.terminal import note
    from mind_dag.core.home import mind_home

    check_destination(mind_home(), file := file.expanduser())
    run = _up_to_date()
    if not run.store.snapshot().manifest.generation:
        raise MindError(f"{run.home}: nothing is stored here yet, so there is nothing to export")
    rows = export(run, file)
    note(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB): {_counts(rows)}. It is not encrypted.")


def _counts(rows: dict[str, int]) -> str:
    from mind_dag.core.plurals import counted

    nouns = {
        "records": ("record", None),
        "action_records": ("tool record", None),
        "replies": ("model reply", "model replies"),
        "verdicts": ("verdict", None),
        "purges": ("purge", None),
    }
    return ", ".join(counted(rows[name], *noun) for name, noun in nouns.items() if rows[name]) or "no records"


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--map", "maps", multiple=True, metavar="OLD=NEW", help="A folder there, and where it is here.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before its purges delete what is stored here.")
def import_command(file: Path, maps: tuple[str, ...], yes: bool) -> None:
    """Merge an export into this machine's memory. Its home folder becomes yours, and repeating it is safe."""
    from mind_dag.admin.archive import open_archive
    from mind_dag.admin.importing import Import
    from mind_dag.admin.purge_selection import effect_of
    from mind_dag.admin.remapping import parse_maps
    from mind_dag.cli.terminal import note, say
    from mind_dag.settings.purges import Purged

    run, pairs = new_run(), parse_maps(maps)
    with open_archive(file.expanduser()) as archive:
        incoming, header = Import(run, archive, pairs), archive.header
        if incoming.new_purges and (effect := effect_of(run, Purged(incoming.new_purges))):
            say("The export carries purges that were not made here.")
            _show(effect)
            if not yes:
                click.confirm("There is no undo. Import?", abort=True)
        result = incoming.merge()
    note(f"Imported {_counts(result.rows)}." if any(result.rows.values()) else "Everything in it was here already.")
    _advise(result)
    for source in header.sources:
        if all(held.path != incoming.remap.path(source.path) for held in run.registry.sources):
            note(f"To go on reading it here: mind source add {source.kind} {incoming.remap.path(source.path)}")
    if header.backend != run.config.extract.backend and header.backend != "local":
        note(f"The other machine used the {header.backend} back end. Its replies count once you choose it here too.")
    refresh()


def _advise(result: Imported) -> None:
    from mind_dag.cli.terminal import note

    if result.settings:
        note(f"Settings taken over: {', '.join(result.settings)}.")
    for project in result.projects:
        if not os.path.isdir(project.path):
            note(f"{project.path} is not here. If it is elsewhere: mind project move {project.path} NEW")
        elif not project.write_block:
            note(f"To write its block: mind init {project.path}")


COMMANDS = (purge, export_command, import_command)
