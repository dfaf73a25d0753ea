"""Making the projects' instruction files agree with `documents`."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, write_atomic
from mind_dag.core.home import BACKUPS_FOLDER, EDITS_FOLDER
from mind_dag.core.redact import redact
from mind_dag.publish import git_state
from mind_dag.publish.gate import Gate
from mind_dag.publish.hand_edits import forget_deleted_rules
from mind_dag.publish.ledger import Ledger, Published, distinct_files, load_ledger, save_ledger
from mind_dag.publish.planning import Step, documents_stamp, plan
from mind_dag.publish.safe_write import edit_file, resolve_target, temporary_for
from mind_dag.publish.targets import exclude_from_git
from mind_dag.stages.render.block_inputs import PRIVATE_FILE
from mind_dag.stages.render.block_text import AGENTS_IMPORT, NOTES_HINT, key_of, keys_in, lines_of
from mind_dag.stages.render.headings import Section
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot, Transaction


@dataclass(frozen=True)
class Change:
    project: str
    path: Path
    before: bytes
    after: bytes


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
    steps, gate = plan(run, snapshot, ledger), Gate(snapshot)
    for path, published in distinct_files(ledger):
        if not steps[path].write:
            continue
        try:
            gate.admit(path, published.body, published.project)
            before = _content(resolve_target(Path(path), Path(published.project)))
            after = _edited(before, published.body, created=published.created)
        except (OSError, MindError) as error:
            run.reporter.fail(_naming(path, error))
            continue
        if after != before:
            yield Change(published.project, Path(path), before or b"", after or b"")


def publish(run: Run) -> None:
    snapshot = run.store.snapshot()
    ledger = load_ledger(snapshot)
    planned = ledger.documents == documents_stamp(run, snapshot) or not (run.projects or ledger.files)
    if planned and all(_is_settled(path, held) for path, held in distinct_files(ledger)):
        return
    # A rule deleted since the pass began would be written back, and the deletion lost.
    forget_deleted_rules(run)
    with run.store.write() as transaction:
        ledger = load_ledger(transaction)
        steps = plan(run, transaction, ledger)
        save_ledger(transaction, ledger)
        transaction.commit()
        _write_all(run, transaction, ledger, steps)


def _is_settled(path: str, held: Published) -> bool:
    is_planned = (held.body is not None or held.shared) and not held.waiting
    return held.confirmed and is_planned and _is_current(path, held)


def write_afresh(run: Run, projects: Collection[str]) -> None:
    """Have the next run bring these projects' shared files up to date, though the owner has said nothing new."""
    with run.store.write() as transaction:
        ledger = load_ledger(transaction)
        for held in ledger.files.values():
            if held.shared and held.project in projects:
                held.settled, held.waiting = "", True
        save_ledger(transaction, ledger)


def _write_all(run: Run, transaction: Transaction, ledger: Ledger, steps: dict[str, Step]) -> None:
    gate, files = Gate(transaction), distinct_files(ledger)
    for path, published in files:
        step = steps[path]
        try:
            if step.write and not _is_current(path, published):
                gate.admit(path, published.body, published.project)
                _write(run, Path(path), published, step)
                if not _is_current(path, published):
                    continue
            if step.write:
                published.settled, published.shared, published.waiting = step.settles, bool(step.settles), False
            if published.body is None and step.write and not published.shared:
                del ledger.files[path]
            elif not published.confirmed or Path(path) in run.reporter.written:
                published.confirmed, published.own_text = True, digest(markers.own_text(_content(Path(path)) or b""))
        except (OSError, MindError) as error:
            run.reporter.fail(_naming(path, error))
    # So that what git did before now is not held against a later edit by hand.
    active = {held.project for path, held in files if Path(path) in run.reporter.written or not steps[path].write}
    for path, published in files:
        if published.project in active and Path(path).name != PRIVATE_FILE and _is_current(path, published):
            published.position = git_state.position(Path(path))
    save_ledger(transaction, ledger)


def _write(run: Run, path: Path, published: Published, step: Step) -> None:
    target = resolve_target(path, Path(published.project))
    saved: list[Path] = []

    def edit(content: bytes | None) -> bytes | None:
        block = markers.read_block(content) if content else None
        if step.settles and block != step.made_from:
            return content  # git or the user has just changed it, so the next run plans again
        # Saved before it is replaced, so that no kill or full disk comes between.
        if block and (published.shared or digest(block) not in published.earlier) and _adds_to(block, published):
            saved.append(run.home / EDITS_FOLDER / f"{path.parent.name}-{digest(block)}.md")
            write_atomic(saved[-1], redact(block).encode())
        return _edited(content, published.body, created=published.created)

    if path.name == PRIVATE_FILE and published.body is not None:
        exclude_from_git(path)
    if edit_file(target, edit, run.home / BACKUPS_FOLDER):
        run.reporter.wrote(path)
        if saved:
            run.reporter.warn(f"{path}: the block held text that we did not write; it is saved in {saved[-1]}")


def _adds_to(block: str, published: Published) -> bool:
    ours = {*(published.body or "").split("\n")}
    if not published.shared:
        return not ours.union(published.previous.split("\n")).issuperset(block.split("\n"))
    # Here `previous` may be anyone's, and an item that is ours or stays is no loss.
    known = {*published.lines, *map(digest, keys_in(lines_of(published.body)))}
    ours |= {"", AGENTS_IMPORT, NOTES_HINT, *(f"## {section}" for section in Section)}
    return any(line not in ours and digest(key_of(line[2:])) not in known for line in block.split("\n"))


def _naming(path: str, error: Exception) -> str:
    cause = error.strerror if isinstance(error, OSError) else str(error)
    return f"{cause}" if os.path.basename(path) in f"{cause}" else f"{path}: {cause}"
