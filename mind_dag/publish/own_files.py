"""Making the files under MIND_HOME agree with `documents`. They are wholly ours, so they are simply replaced."""

import contextlib
from pathlib import Path

from msgspec import Struct

from mind_dag.core.errors import MindError
from mind_dag.core.files import TEMPORARY_SUFFIX, write_atomic
from mind_dag.core.home import HOOK_PROJECTS_FOLDER, HOOK_TRIGGERS_FOLDER, HOOK_USER_PAGE, HOOKS_FOLDER
from mind_dag.publish.gate import Gate
from mind_dag.stages.render.hook_pages.inputs import HOOK_PAGES, page_name
from mind_dag.stages.render.hook_pages.pages import stops_name
from mind_dag.stages.run import Run
from mind_dag.stages.tables import shard_versions
from mind_dag.store import Snapshot
from mind_dag.store.snapshot import content_hash


class _Written(Struct):
    documents: int = 0
    hashes: dict[str, str] = {}


def _version(snapshot: Snapshot, kind: str) -> int:
    return sum(shard_versions(snapshot, kind).values())


def _holds(path: str, expected: str) -> bool:
    try:
        with open(path, "rb") as file:
            return content_hash(file.read()) == expected
    except OSError:
        return False


def write_own_files(run: Run, kind: str, folder: Path) -> None:
    """`folder` ends up holding the documents of this kind, and no other Markdown."""
    snapshot = run.store.snapshot()
    written = snapshot.state(kind, _Written)
    if written.documents == _version(snapshot, kind) and all(_holds(*entry) for entry in written.hashes.items()):
        return
    with run.store.write() as transaction:
        shards = list(shard_versions(transaction, kind))
        documents = transaction.read("documents", shards).select("path", "project", "content")
        written, gate = _Written(_version(transaction, kind), {}), Gate(transaction)
        for path, project, content in documents.iter_rows():
            written.hashes[path] = content_hash(content.encode())
            try:
                if not _holds(path, written.hashes[path]):
                    gate.admit(path, content, project)
                    write_atomic(Path(path), content.encode())
            except MindError as error:
                # Its hash is noted all the same, so the next run finds it out of date and tries again.
                run.reporter.fail(str(error))
        # What a killed run was still writing goes too: it may hold text that has since been forgotten.
        ours = [*folder.rglob("*.md"), *folder.rglob(f"*{TEMPORARY_SUFFIX}")]
        for stale in [path for path in ours if str(path) not in written.hashes]:
            with contextlib.suppress(OSError):
                stale.unlink()
                stale.parent.rmdir()
        transaction.put_state(kind, written)


def write_hook_pages(run: Run) -> None:
    write_own_files(run, HOOK_PAGES, run.home / HOOK_PROJECTS_FOLDER)
    names = [HOOK_USER_PAGE, *(page_name(project.path) for project in run.registry.projects)]
    wanted = {run.home / HOOKS_FOLDER / each for name in names for each in (name, stops_name(name))}
    held = {
        path for folder in (HOOK_PROJECTS_FOLDER, HOOK_TRIGGERS_FOLDER) for path in run.home.glob(f"{folder}/*.json")
    }
    for stale in held - wanted:
        with contextlib.suppress(OSError):
            stale.unlink()
