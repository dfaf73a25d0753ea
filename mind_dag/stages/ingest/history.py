"""Transcripts and exports. Their records stay when the files go."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, printable
from mind_dag.core.repositories import repository_of, within
from mind_dag.settings.purges import Purged
from mind_dag.sources.items import Action, Event, Problem
from mind_dag.sources.kinds import KINDS
from mind_dag.sources.reading import Bookmark, Known, Reading, still_valid
from mind_dag.stages.ingest.discovery import SourceFile
from mind_dag.stages.ingest.ignoring import ignore_stamp
from mind_dag.stages.ingest.purging import tells_of_purged
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot, Transaction
from mind_dag.store.transaction import frame_of

if TYPE_CHECKING:
    from mind_dag.stages.ingest.parallel import Parsed
    from mind_dag.stages.ingest.sink import Sink

_STATE = "cursors"


class Cursor(Struct, omit_defaults=True):
    kind: str
    path: str
    signature: str = ""
    version: int = 0
    project: str | None = None
    bookmark: Bookmark = msgspec.field(default_factory=Bookmark)
    # The repository found for each folder, remembered because worktrees vanish.
    repos: dict[str, str | None] = {}
    # Folders whose records were passed over, since their project was not registered.
    skipped: set[str] = set()
    # The ignore rules in force, if they kept anything in this file out.
    ignored_by: str = ""
    shards: set[str] = set()
    # A digest of each outside fact that the reader consulted.
    consulted: dict[str, str] = {}
    # Once a file has been rewritten, the store may hold records that it no longer does.
    rewritten: bool = False


def load_cursors(snapshot: Snapshot) -> dict[str, Cursor]:
    return snapshot.state(_STATE, dict[str, Cursor])


def same_cursors(one: Snapshot, other: Snapshot) -> bool:
    return one.manifest.state.get(_STATE) == other.manifest.state.get(_STATE)


def forget_problems(transaction: Transaction, about: Callable[[str], bool]) -> None:
    """They are found again if these files are ever read again."""
    if paths := set(filter(about, transaction.versions("problems"))):
        transaction.replace("problems", frame_of("problems", []), paths)
        cursors = load_cursors(transaction)
        for cursor in (cursor for cursor in cursors.values() if cursor.path in paths):
            cursor.signature, cursor.bookmark = "", Bookmark()
        transaction.put_state(_STATE, cursors)


def purge_cursors(transaction: Transaction, purged: Purged) -> None:
    cursors = load_cursors(transaction)
    for cursor in cursors.values():
        _drop_purged_state(cursor, purged)
    transaction.put_state(_STATE, cursors)


def _drop_purged_state(cursor: Cursor, purged: Purged) -> None:
    """Without its bookmark the file is read from the start when it next changes."""
    if cursor.bookmark.state and tells_of_purged(purged, cursor.kind, cursor.bookmark.state):
        cursor.bookmark = Bookmark()


def _known(run: Run) -> Known:
    projects = sorted({*(project.path for project in run.registry.projects), *run.registry.aliases})
    return Known(projects, run.config.sources.own_addresses)


@lru_cache(maxsize=1)
def _known_digests(run: Run) -> dict[str, str]:
    return {name: digest(value) for name, value in msgspec.structs.asdict(_known(run)).items()}


def _must_start_over(run: Run, file: SourceFile, cursor: Cursor) -> bool:
    if cursor.version < KINDS[file.kind].version or (file.whole and (cursor.project != file.project or cursor.skipped)):
        return True
    return bool(
        (cursor.consulted and any(_known_digests(run)[name] != seen for name, seen in cursor.consulted.items()))
        or (cursor.ignored_by and cursor.ignored_by != ignore_stamp(run))
        or (
            cursor.skipped
            and any(run.resolver.is_registered(cwd or None, cursor.repos.get(cwd)) for cwd in cursor.skipped)
        )
    )


def changed_files(run: Run, files: list[SourceFile], cursors: dict[str, Cursor]) -> list[SourceFile]:
    return [
        file
        for file in files
        if (cursor := cursors.get(file.key)) is None
        or cursor.signature != file.signature
        or _must_start_over(run, file, cursor)
    ]


def ingest_history(run: Run, sink: Sink, files: list[SourceFile], cursors: dict[str, Cursor]) -> None:
    from mind_dag.stages.ingest.parallel import parsed_in_parallel

    files = changed_files(run, files, cursors)
    reader = _FileReader(run, sink)

    def commit() -> None:
        sink.flush()
        for kind, paths in reader.upgraded.items():
            sink.drop_outdated(kind, KINDS[kind].version, paths)
        reader.upgraded.clear()
        sink.transaction.put_state(_STATE, cursors)
        sink.transaction.commit()
        sink.flushed = False

    with (
        run.reporter.progress("Reading history", sum(file.size for file in files)) as advance,
        closing(parsed_in_parallel(files, set(cursors), _known(run))) as parsing,
    ):
        for file, parsed in zip(files, parsing, strict=True):
            reader.read(file, cursors.setdefault(file.key, Cursor(file.kind, printable(file.path))), parsed)
            advance(file.size)
            if sink.flushed:
                commit()
    if files:
        commit()


class _FileReader:
    def __init__(self, run: Run, sink: Sink) -> None:
        from mind_dag.stages.ingest.sink import action_row, event_row

        self.run, self.sink = run, sink
        self._event_row, self._action_row = event_row, action_row
        self.upgraded: dict[str, list[str]] = {}
        self._repository_of = cache(repository_of)

    def read(self, file: SourceFile, cursor: Cursor, parsed: Parsed | None) -> None:
        kind, problems, first_line = KINDS[file.kind], list[Problem](), 1
        try:
            if file.fault:
                hint = " (on macOS, your terminal needs Full Disk Access)" * (file.fault == os.strerror(errno.EPERM))
                raise MindError(f"cannot list the folder: {file.fault}{hint}")
            reading = self._resume(file, cursor)
            first_line = reading.bookmark.line
            cursor.bookmark = Bookmark()  # if this read fails, the next one starts over
            for item in parsed.replay(reading) if parsed else kind.read(reading):
                if not isinstance(item, Problem):
                    self._store(item, file, cursor)
                elif len(problems) < 1000:
                    problems.append(item)
        except _StoreFailure as failure:
            raise failure.error from None
        except Exception as error:  # whatever one file does to its reader, the others are still read
            problems.append(Problem(None, _cause(error)))
            # The disk may do better next time; the reader will not.
            cursor.signature = "" if isinstance(error, OSError) else file.signature
            cursor.rewritten |= 0 < cursor.version < kind.version
        else:
            cursor.bookmark, cursor.signature = reading.bookmark, file.signature
            _drop_purged_state(cursor, self.sink.purged)
            cursor.consulted |= {name: _known_digests(self.run)[name] for name in reading.consulted}
            if 0 < cursor.version < kind.version and not cursor.rewritten:
                self.upgraded.setdefault(file.kind, []).append(file.path)
        cursor.version = kind.version
        cursor.project = file.project if file.whole else cursor.project
        self.sink.problems(file.path, problems, keep_before_line=first_line)

    def _resume(self, file: SourceFile, cursor: Cursor) -> Reading:
        path = Path(file.path)
        intact = still_valid(cursor.bookmark, path)
        cursor.rewritten |= not intact
        if intact and cursor.bookmark != Bookmark() and not _must_start_over(self.run, file, cursor):
            return Reading(path, cursor.bookmark, _known(self.run))
        cursor.skipped.clear()
        cursor.consulted.clear()
        cursor.ignored_by = ""
        self.sink.expect_repeats(cursor.shards)
        return Reading(path, None, _known(self.run))

    def _store(self, item: Event | Action, file: SourceFile, cursor: Cursor) -> None:
        repo = file.project or (self._repository(item.cwd, cursor) if item.cwd else None)
        if not (file.whole or self.run.resolver.is_registered(item.cwd, repo)):
            cursor.skipped.add(item.cwd or "")
            return
        version = KINDS[file.kind].version
        if isinstance(item, Event):
            table, row = "records", self._event_row(item, file.kind, version, file.path, repo)
        else:
            table, row = "action_records", self._action_row(item, file.kind, version, file.path, repo)
        try:
            if self.sink.add(table, row):
                cursor.shards.add(row["shard"])
            else:
                cursor.ignored_by = self.sink.ignored.stamp
        except MindError as error:
            raise _StoreFailure(error) from error

    def _repository(self, cwd: str, cursor: Cursor) -> str | None:
        if cwd not in cursor.repos:
            repo = self._repository_of(cwd)
            if repo is None and not os.path.isdir(cwd):
                # Nothing is left to ask, but a session's sub-folders belong with the folder it started in.
                repo = next((r or above for above, r in cursor.repos.items() if within(cwd, above)), None)
            cursor.repos[cwd] = repo
        return cursor.repos[cwd]


class _StoreFailure(Exception):
    """Carries a failure to write past the handler that blames the file being read."""

    def __init__(self, error: MindError) -> None:
        self.error = error


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"cannot read: {error.strerror or error}"
    return str(error) if isinstance(error, MindError) else f"cannot read: {type(error).__name__}: {error}"
