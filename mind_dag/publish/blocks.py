"""Making the projects' instruction files agree with `documents`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, write_atomic
from mind_dag.core.home import BACKUPS_FOLDER, EDITS_FOLDER
from mind_dag.core.redact import redact
from mind_dag.publish.gate import Gate
from mind_dag.publish.hand_edits import forget_deleted_rules
from mind_dag.publish.ledger import Ledger, Published, distinct_files, load_ledger, save_ledger
from mind_dag.publish.safe_write import edit_file, resolve_target, temporary_for
from mind_dag.publish.targets import LOCAL_TARGET, exclude_from_git
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot, Transaction

_VERSIONS_KEPT = 200


@dataclass(frozen=True)
class Change:
    project: str
    path: Path
    before: bytes
    after: bytes


def _documents_stamp(run: Run, snapshot: Snapshot) -> str:
    # Only the blocks: later stages add other documents, which would make the next run write again.
    blocks = sum(version for shard, version in snapshot.versions("documents").items() if shard.startswith("block:"))
    return digest(blocks, [(project.path, project.write_block) for project in run.projects])


def _wanted(run: Run, snapshot: Snapshot) -> dict[str, tuple[str, str]]:
    """For each file that should hold a block, its project and the block."""
    import polars as pl

    documents = snapshot.read("documents", where=pl.col("kind") == "claude_md").sort("path")
    writing = {project.path for project in run.projects if project.write_block}
    rows = documents.select("path", "project", "content").iter_rows()
    return {path: (project, content) for path, project, content in rows if project in writing}


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _edited(content: bytes | None, body: str | None, *, created: bool) -> bytes | None:
    if body is not None:
        return markers.with_block(content or b"", body)
    rest = content and markers.without_block(content)
    return None if created and not rest else rest


def _is_current(path: str, published: Published) -> bool:
    if os.path.lexists(temporary_for(Path(os.path.realpath(path)))):
        return False
    try:
        content = _content(Path(path)) if os.path.isfile(path) else None
        return (markers.read_block(content) if content else None) == published.body
    except (OSError, MindError):
        return False


def preview(run: Run, snapshot: Snapshot) -> Iterator[Change]:
    """What publishing would change."""
    ledger = load_ledger(snapshot)
    _plan(run, snapshot, ledger)
    gate = Gate(snapshot)
    for path, published in distinct_files(ledger):
        try:
            gate.admit(path, published.body, published.project)
            before = _content(resolve_target(Path(path), Path(published.project)))
            after = _edited(before, published.body, created=published.created)
        except (OSError, MindError) as error:
            run.reporter.fail(_naming(path, error))
            continue
        if after != before:
            yield Change(published.project, Path(path), before or b"", after or b"")


def _plan(run: Run, snapshot: Snapshot, ledger: Ledger) -> None:
    wanted = _wanted(run, snapshot)
    for path, published in list(ledger.files.items()):
        if (moved := run.registry.aliases.get(published.project)) and not os.path.isdir(published.project):
            name, published.project = os.path.relpath(path, published.project), moved
            ledger.files.setdefault(os.path.join(moved, name), ledger.files.pop(path))
    for path, (project, _) in wanted.items():
        ledger.files.setdefault(path, Published(project, created=not os.path.lexists(path)))
    for path, published in ledger.files.items():
        if os.path.isdir(published.project):
            body = wanted[path][1] if path in wanted else None
            if published.body is not None and published.body != body:
                published.earlier = [*published.earlier, digest(published.body)][-_VERSIONS_KEPT:]
                published.previous = published.body
            published.confirmed &= published.body == body
            published.body = body
    ledger.documents = _documents_stamp(run, snapshot)


def publish(run: Run) -> None:
    snapshot = run.store.snapshot()
    ledger = load_ledger(snapshot)
    planned = ledger.documents == _documents_stamp(run, snapshot) or not (run.projects or ledger.files)
    if planned and all(
        held.confirmed and held.body is not None and _is_current(path, held) for path, held in distinct_files(ledger)
    ):
        return
    # A rule deleted since the pass began would be written back, and the deletion lost.
    forget_deleted_rules(run)
    with run.store.write() as transaction:
        ledger = load_ledger(transaction)
        _plan(run, transaction, ledger)
        save_ledger(transaction, ledger)
        transaction.commit()
        _write_all(run, transaction, ledger)


def _write_all(run: Run, transaction: Transaction, ledger: Ledger) -> None:
    gate = Gate(transaction)
    for path, published in distinct_files(ledger):
        try:
            if not _is_current(path, published):
                gate.admit(path, published.body, published.project)
                _write(run, Path(path), published)
            if published.body is None:
                del ledger.files[path]
            elif not published.confirmed or Path(path) in run.reporter.written:
                published.confirmed, published.own_text = True, digest(markers.own_text(_content(Path(path)) or b""))
        except (OSError, MindError) as error:
            run.reporter.fail(_naming(path, error))
    save_ledger(transaction, ledger)


def _write(run: Run, path: Path, published: Published) -> None:
    target = resolve_target(path, Path(published.project))
    saved: list[Path] = []

    def edit(content: bytes | None) -> bytes | None:
        block = markers.read_block(content) if content else None
        # Saved before it is replaced, so that no kill or full disk comes between.
        if block and digest(block) not in published.earlier and _adds_to(block, published):
            saved.append(run.home / EDITS_FOLDER / f"{path.parent.name}-{digest(block)}.md")
            write_atomic(saved[-1], redact(block).encode())
        return _edited(content, published.body, created=published.created)

    if path.name == LOCAL_TARGET and published.body is not None:
        exclude_from_git(path)
    if edit_file(target, edit, run.home / BACKUPS_FOLDER):
        run.reporter.wrote(path)
        if saved:
            run.reporter.warn(f"{path}: the block held text that we did not write; it is saved in {saved[-1]}")


def _adds_to(block: str, published: Published) -> bool:
    ours = {*(published.body or "").split("\n"), *published.previous.split("\n")}
    return not ours.issuperset(block.split("\n"))


def _naming(path: str, error: Exception) -> str:
    cause = error.strerror if isinstance(error, OSError) else str(error)
    return f"{cause}" if os.path.basename(path) in f"{cause}" else f"{path}: {cause}"
