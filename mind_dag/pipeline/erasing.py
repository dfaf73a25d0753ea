"""Carrying out the recorded purges. Every step can be repeated, so the next run finishes what a kill cut short."""

import contextlib
import os
import shutil
from pathlib import Path

import polars as pl

from mind_dag.core.errors import MindError
from mind_dag.core.files import TEMPORARY_SUFFIX, digest, write_atomic
from mind_dag.core.home import (
    BACKUPS_FOLDER,
    CLUSTER_FOLDER,
    DAGSTER_FOLDER,
    DAMAGED_FOLDER,
    EDITS_FOLDER,
    HOOKS_FOLDER,
    LOGS_FOLDER,
    MEMORY_FOLDER,
    MINDMARK_FOLDER,
    TRIALS_FOLDER,
)
from mind_dag.pipeline import stamps
from mind_dag.pipeline.building import rebuild
from mind_dag.pipeline.steps import STAGES
from mind_dag.publish.blocks import publish
from mind_dag.publish.hand_edits import forget_deleted_rules
from mind_dag.publish.ledger import load_ledger, save_ledger
from mind_dag.settings.purges import Purge, Purged, add_purge, purge_ids, read_purges, unfinished_marker
from mind_dag.settings.registry import edit_registry
from mind_dag.settings.verdicts import purge_verdicts
from mind_dag.stages import search
from mind_dag.stages.extract.replies import FAILURES
from mind_dag.stages.ingest.cursors import purge_cursors
from mind_dag.stages.ingest.ignoring import RECORD_TABLES
from mind_dag.stages.ingest.purging import purged_rows, without_purged
from mind_dag.stages.run import Run
from mind_dag.stages.search.indexing import drop_unused_vectors
from mind_dag.store import Transaction
from mind_dag.store.transaction import frame_of

# Nothing says which of their lines came from purged text, so they go whole.
_COPIES = (BACKUPS_FOLDER, EDITS_FOLDER, DAMAGED_FOLDER)
# The stages that follow write these again from `documents`.
_RENDERED = (MEMORY_FOLDER, HOOKS_FOLDER, MINDMARK_FOLDER)
_LOOSE_ENDINGS = (".prompt", ".reply", ".damaged", TEMPORARY_SUFFIX)


def record_purge(run: Run, purge: Purge) -> None:
    """From here on it will happen. A source that was purged whole is no longer read."""
    with run.store.lock():
        add_purge(run.home, purge)
    with edit_registry(run.home) as registry:
        purged = Purged([purge])
        registry.sources = [held for held in registry.sources if not purged.source_until(held.kind, held.path)]


def finish_purges(run: Run) -> None:
    forget_deleted_rules(run)  # while the ledger still knows the blocks as they were
    # A call to a model that is under way may yet store a reply about purged text.
    with run.store.sole("consulting") as no_calls:
        with run.store.write() as transaction:
            ids, marker = purge_ids(run.home), unfinished_marker(run.home)
            changed = _purge_primary_data(run, transaction, Purged(read_purges(run.home)))
            stamps.put(transaction, stamps.PURGED, digest(ids))
            if not (changed or marker.exists()):
                return
            write_atomic(marker, b"")
            # In the same commit, so that no reader or other run meets a table that still has the text.
            transaction.manifest.state.pop(FAILURES, None)  # a model's error may quote the turn
            rebuild(quiet(run), transaction, [table for stage in STAGES for table in stage.tables])
            drop_unused_vectors(transaction)
        rewrite_blocks(run)
        with run.store.write() as transaction:
            forget_old_blocks(run, transaction)
            transaction.commit()
            _remove_files(run.home, transaction)
            if no_calls and purge_ids(run.home) == ids:
                marker.unlink(missing_ok=True)


def quiet(run: Run) -> Run:
    return Run(run.home, embed=False, consult=False, origin=run.origin, today=run.today, reporter=run.reporter)


def _purge_primary_data(run: Run, transaction: Transaction, purged: Purged) -> bool:
    tables = (*RECORD_TABLES, "replies", "problems")
    before = [transaction.version(table) for table in tables]
    for table in tables:
        edited_notes = []
        for part in transaction.parts(table):
            frame = transaction.read_parts(table, [part])
            if (doomed := purged_rows(purged, frame)).any():
                transaction.delete(table, pl.lit(doomed), [part])
                if table == "records":
                    edited_notes.append(frame.filter(doomed & (frame["source"] == "notes")))
        for notes in edited_notes:
            transaction.append(table, without_purged(purged, notes))
    of_sources = [path for path in transaction.versions("problems") if purged.source_until("", path)]
    transaction.replace("problems", frame_of("problems", []), of_sources)
    purge_cursors(transaction, purged)
    purge_verdicts(run.home, purged)
    run.reload_verdicts()
    return before != [transaction.version(table) for table in tables]


def rewrite_blocks(run: Run) -> None:
    """Only those that exist: this may be a preview, in which a new project has not agreed to its block yet."""
    own = quiet(run)
    written = {held.project for held in load_ledger(own.store.snapshot()).files.values()}
    written |= {own.registry.aliases.get(project, project) for project in written}
    for project in own.registry.projects:
        project.write_block &= project.path in written
    publish(own)


def forget_old_blocks(run: Run, transaction: Transaction) -> None:
    ledger = load_ledger(transaction)
    for path, held in ledger.files.items():
        held.previous = ""
        if held.body is not None and not os.path.isdir(held.project):
            held.earlier, held.body, held.confirmed = [*held.earlier, digest(held.body)], None, False
            run.reporter.warn(f"{path}: the project's folder is not there, so its block is as it was")
    ledger.documents = ""
    save_ledger(transaction, ledger)


def _remove_files(home: Path, transaction: Transaction) -> None:
    try:
        search.erase(home)
        remove_history(home)
        for name in (*_COPIES, *_RENDERED):
            _remove(home / name)
        for folder, _, names in os.walk(home):
            for name in (name for name in names if name.endswith(_LOOSE_ENDINGS)):
                _remove(Path(folder, name))
        # Emptied rather than removed, since a running daemon has them open.
        for log in filter(Path.is_file, (home / LOGS_FOLDER).rglob("*")):
            os.truncate(log, 0)
        remove_old_parts(transaction)
    except OSError as error:
        raise MindError(
            f"{error.filename}: cannot remove it ({error.strerror}), and it may hold purged text. "
            "The next run tries again."
        ) from error


def remove_history(home: Path) -> None:
    """Of runs: Dagster's has previews of blocks, a cluster's has turns, and a trial has whole tables."""
    for path in (*(home / DAGSTER_FOLDER).glob("*"), home / CLUSTER_FOLDER, home / TRIALS_FOLDER):
        if path.name != "dagster.yaml":
            _remove(path)


def remove_old_parts(transaction: Transaction) -> None:
    """With no grace period: a reader that was using one fails, and works when it is tried again."""
    live = {blob.file for blob in transaction.manifest.blobs()}
    for left in set(os.listdir(transaction.folder)) - live:
        _remove(transaction.folder / left)


def _remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif not path.is_dir():  # where a link leads is the user's own affair, and later runs write through it
            path.unlink()
