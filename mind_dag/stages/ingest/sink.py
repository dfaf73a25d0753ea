"""The one door into the primary tables. What passes is redacted first, and what was purged does not pass."""

from collections.abc import Collection, Iterable
from functools import lru_cache

import polars as pl

from mind_dag.core import redact
from mind_dag.core.files import digest, printable
from mind_dag.settings.purges import Purged, read_purges
from mind_dag.sources.items import REWIND, Action, Event, Problem
from mind_dag.stages.ingest.ignoring import Ignored
from mind_dag.stages.ingest.purging import without_purged
from mind_dag.stages.ingest.shards import record_shard
from mind_dag.stages.run import Run
from mind_dag.store import Transaction
from mind_dag.store.rows import ActionRecordRow, RecordRow
from mind_dag.store.schemas import SHARD, polars_schema
from mind_dag.store.transaction import frame_of

MAX_TEXT = 200_000
MAX_COMMAND = MAX_ERROR = 400
MAX_NAME = 1000
MAX_PROBLEMS_PER_FILE = 100
_FLUSH_ROWS, _FLUSH_CHARACTERS = 50_000, 24_000_000

_SAME_ROW = {
    "records": pl.concat_str("path", "event_id"),
    "action_records": pl.concat_str("path", "action_id", pl.col("tool").is_null()),
}


def _clean(text: str | None, limit: int = MAX_NAME) -> str | None:
    # Redacting a little past the limit keeps the cut from leaving half a secret.
    return text and redact.redact(text[: limit + 4000])[:limit]


# Names and paths come again and again.
_clean_name = lru_cache(maxsize=4096)(_clean)


def event_row(
    event: Event, source: str, version: int, path: str, repo: str | None, *, limit: int = MAX_TEXT
) -> RecordRow:
    event_id, source_id = digest(source, event.namespace, event.source_id), event.source_id
    if event.kind == REWIND:  # it is stored beside the event that it names, and never in its place
        event_id, source_id = digest(REWIND, event_id), event_id
    return {
        "event_id": event_id,
        "source": source,
        "source_id": source_id[:MAX_NAME],
        "thread_id": event.thread_id[:MAX_NAME],
        "ts": event.ts,
        "role": event.role,
        "kind": event.kind,
        "author": event.author and _clean_name(event.author[:5000]),
        "agent": event.agent and _clean_name(event.agent[:5000]),
        "text": _clean(event.text, limit) or "",
        "path": printable(path),
        "position": event.position,
        "cwd": event.cwd,
        "repo": repo,
        "rank": event.rank,
        "reader_version": version,
        "redactor_version": redact.VERSION,
        "shard": record_shard(event.cwd, repo, source, event.thread_id[:MAX_NAME]),
    }


def action_row(action: Action, source: str, version: int, path: str, repo: str | None) -> ActionRecordRow:
    return {
        "action_id": digest(source, action.call_id),
        "source": source,
        "thread_id": action.thread_id[:MAX_NAME],
        "ts": action.ts,
        "tool": action.tool and action.tool[:MAX_NAME],
        "command": action.command and _clean(action.command, MAX_COMMAND),
        "file": action.file and _clean_name(action.file[:5000]),
        "outcome": action.outcome,
        "error": action.error and _clean(action.error, MAX_ERROR),
        "path": printable(path),
        "position": action.position,
        "cwd": action.cwd,
        "repo": repo,
        "reader_version": version,
        "redactor_version": redact.VERSION,
        "shard": record_shard(action.cwd, repo, source, action.thread_id[:MAX_NAME]),
    }


class Sink:
    def __init__(self, run: Run, transaction: Transaction) -> None:
        self.transaction = transaction
        self.ignored, self.purged = Ignored(run), Purged(read_purges(run.home))
        self._reporter = run.reporter
        self._rows: dict[str, list[RecordRow | ActionRecordRow]] = {table: [] for table in _SAME_ROW}
        self._characters = 0
        self._reread_shards: set[str] = set()
        self.flushed = False

    def admitted(self, rows: Iterable[RecordRow]) -> pl.DataFrame:
        """For records that are not stored through `add`: those that are neither ignored nor purged."""
        return without_purged(self.purged, frame_of("records", (row for row in rows if not self.ignored.matches(row))))

    def add(self, table: str, row: RecordRow | ActionRecordRow) -> bool:
        """False if an ignore rule keeps it out."""
        if self.ignored.matches(row):
            return False
        self._rows[table].append(row)
        self._characters += len(str(row.get("text", "")))
        if len(self._rows[table]) >= _FLUSH_ROWS or self._characters >= _FLUSH_CHARACTERS:
            self.flush()
        return True

    def expect_repeats(self, shards: Iterable[str]) -> None:
        """A file is being read from its start again: its rows take the place of their older selves."""
        self._reread_shards.update(shards)

    def flush(self) -> None:
        for table, rows in self._rows.items():
            if rows:
                schema = polars_schema(table)
                frame = pl.DataFrame({name: [row.get(name) for row in rows] for name in schema}, schema=schema)
                rows.clear()
                if self._reread_shards:
                    again = _SAME_ROW[table].is_in(frame.select(_SAME_ROW[table]).to_series().implode())
                    self.transaction.delete(table, again, self.transaction.parts(table, self._reread_shards))
                self.transaction.append(table, without_purged(self.purged, frame))
        self._characters, self.flushed = 0, True

    def drop_outdated(self, source: str, version: int, paths: Collection[str]) -> None:
        """After a newer reader has been over these files: what only the older one found in them goes."""
        from_files = pl.col("path").is_in([printable(path) for path in paths])
        for table in _SAME_ROW:
            self.transaction.delete(
                table, (pl.col("source") == source) & (pl.col("reader_version") < version) & from_files
            )

    def problems(self, path: str, found: list[Problem], *, keep_before_line: int = 0) -> None:
        """Set a file's problems, and mention those that are new."""
        path = printable(path)
        quoting = self.purged.finder.among(problem.reason for problem in found)
        found = [] if self.ignored.has_path(path) else [p for n, p in enumerate(found) if n not in quoting]
        if not found and path not in self.transaction.versions("problems"):
            return
        held = self.transaction.read("problems", [path]).select("line", "reason").rows()
        kept = [(line, reason) for line, reason in held if line is not None and line < keep_before_line]
        now = list(dict.fromkeys([*kept, *((p.line, _clean(p.reason, 300)) for p in found)]))[:MAX_PROBLEMS_PER_FILE]
        rows = ({"path": path, "line": line, "reason": reason, SHARD: path} for line, reason in now)
        self.transaction.replace("problems", frame_of("problems", rows), [path])
        if new := [problem for problem in now if problem not in held]:
            line, reason = new[0]
            more = f" (and {len(new) - 1} more: see the `problems` table)" if len(new) > 1 else ""
            self._reporter.warn(f"{path}{f':{line}' if line else ''}: {reason}{more}")


def redacted(records: pl.DataFrame) -> pl.DataFrame:
    columns = [name for name in ("text", "author", "agent", "command", "file", "error") if name in records.columns]
    return records.with_columns(
        *(pl.Series(name, [text and redact.redact(text) for text in records[name]], pl.String) for name in columns),
        redactor_version=pl.lit(redact.VERSION, pl.Int64),
    )
