"""Merging an export into this home. All of it is checked before anything changes, and each step can be repeated."""

import contextlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import asdict, replace

from mind_dag.admin import exported_settings
from mind_dag.admin.archive import Archive
from mind_dag.admin.remapping import Remapper
from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.core.redact import redact
from mind_dag.core.repositories import absolute, within
from mind_dag.pipeline import stamps
from mind_dag.settings.config import Ignore
from mind_dag.settings.purges import Purge, Purged, add_purge, purge_ids, read_purges
from mind_dag.settings.registry import Project, Registry, edit_registry
from mind_dag.settings.verdicts import Quote, Verdict, add_verdicts, after_purges, read_verdicts
from mind_dag.stages.ingest import ignoring
from mind_dag.stages.ingest.purging import without_purged
from mind_dag.stages.ingest.shards import record_shard
from mind_dag.stages.ingest.sink import redacted
from mind_dag.stages.render.block_inputs import PRIVATE_FILE
from mind_dag.stages.run import Run
from mind_dag.store import Transaction
from mind_dag.store.schemas import SHARD, Row, polars_schema

# What tells a row from the others of its table.
_IDENTITY = {
    "records": ("event_id", "path", "kind", "rank"),
    "action_records": ("action_id", "path", "tool", "outcome"),
    "replies": ("key", "reply"),
}


@dataclass
class Imported:
    rows: dict[str, int] = field(default_factory=dict)
    projects: list[Project] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)


class Import:
    def __init__(self, run: Run, archive: Archive, maps: dict[str, str]) -> None:
        self._run, self._archive, header = run, archive, archive.header
        self.remap = Remapper(header.home, maps)
        archive.verify()
        try:
            self._settings = exported_settings.checked_settings(header.settings)
            self._gotchas = exported_settings.checked_gotchas(header.gotchas)
            rules = self._settings.get("ignore", {})
            for key in rules.keys() & {"projects", "paths"}:
                rules[key] = tuple(map(self.remap.path, rules[key]))
            ignoring.place_matchers(Ignore(**rules))
        except ValueError as error:
            raise archive.refusal(f"the export is damaged ({error})") from error
        exported_settings.own_gotchas(run.home)
        held = set(purge_ids(run.home))
        self.new_purges = [purge for purge in archive.whole("purges", Purge) if purge.id not in held]

    def merge(self) -> Imported:
        run, result = self._run, Imported({"purges": len(self.new_purges)})
        with run.store.lock():
            for purge in self.new_purges:
                add_purge(run.home, purge)
            # Before the records, since the ignore rules among them must hide some.
            result.settings = exported_settings.merge_settings(run.home, self._settings)
        with edit_registry(run.home) as registry:
            result.projects, project_ids = self._register(registry)
        with run.store.write() as transaction:
            purged, ignored = Purged(read_purges(run.home)), ignoring.Ignored(run)
            total = sum(self._archive.header.rows[table] for table in _IDENTITY)
            with run.reporter.progress("Importing", total) as advance:
                for table in _IDENTITY:
                    known, result.rows[table] = _Known(transaction, table), 0
                    for batch in self._archive.batches(table):
                        frame = self._frame(table, batch, project_ids)
                        if table in ignoring.HIDDEN and ignored:
                            frame = frame.filter(~ignored.rows(frame))
                        frame = known.new_among(without_purged(purged, frame))
                        transaction.append(table, redacted(frame) if table in ignoring.HIDDEN else frame)
                        result.rows[table] += frame.height
                        advance(len(batch))
            if any(result.rows.values()):
                stamps.forget(transaction, stamps.IGNORED)
            exported_settings.merge_gotchas(run.home, self._gotchas, purged)
        result.rows["verdicts"] = self._add_verdicts(purged)
        return result

    def _register(self, registry: Registry) -> tuple[list[Project], dict[str, str]]:
        """The projects that are new here, and the id that each exported one has here."""
        header, added, ids = self._archive.header, [], {}
        for exported in header.projects:
            path = self._here(exported.path, registry)
            if within(absolute(Path.home()), path) is not None:
                continue  # an export must not set us searching a whole disk
            if not (project := registry.project(path)):
                project = Project(path, exported.id, exported.targets, _has_block(path, exported.targets))
                registry.projects.append(project)
                added.append(project)
            ids[exported.id] = project.id
        for former, now in header.aliases.items():
            former, now = self.remap.path(former), self._here(now, registry)
            if former != now and not registry.project(former):
                registry.aliases.setdefault(former, now)
        return added, ids

    def _here(self, folder: str, registry: Registry) -> str:
        path = self.remap.path(folder)
        if os.path.isdir(path) and (real := absolute(path)) != path:
            registry.aliases.setdefault(path, real)
        return registry.aliases.get(path, path)

    def _frame(self, table: str, batch: list[Any], project_ids: dict[str, str]) -> pl.DataFrame:
        rows = [
            _reply(asdict(item)) if table == "replies" else self._record(asdict(item), project_ids) for item in batch
        ]
        schema = polars_schema(table)
        return pl.DataFrame({name: [row.get(name) for row in rows] for name in schema}, schema=schema)

    def _record(self, row: Row, project_ids: dict[str, str]) -> Row:
        row.update({name: self.remap.optional(row[name]) for name in ("path", "cwd", "repo", "file") if name in row})
        # A commit's id holds its project's, which differs if the project was registered on both machines.
        if (
            row["source"] == "git"
            and "event_id" in row
            and (here := project_ids.get(row["thread_id"].partition(":")[2]))
        ):
            row.update(event_id=digest("git", here, row["source_id"]), thread_id=f"commits:{here}")
        row[SHARD] = record_shard(row["cwd"], row["repo"], row["source"], row["thread_id"])
        return row

    def _add_verdicts(self, purged: Purged) -> int:
        held, new = {verdict.id for verdict in read_verdicts(self._run.home)[0]}, []
        for verdict in self._archive.whole("verdicts", Verdict):
            if verdict.id not in held and (left := after_purges(verdict, purged)):
                quotes = tuple(Quote(quote.event_id, redact(quote.quote)) for quote in left.quotes)
                texts = {"text": redact(left.text), "target": redact(left.target)}
                new.append(replace(left, quotes=quotes, project=self.remap.optional(left.project), **texts))
        add_verdicts(self._run.home, new)
        return len(new)


def _reply(row: Row) -> Row:
    if row[SHARD] != "pairs":
        reply = json.loads(row["reply"], object_hook=lambda held: held | _redacted_words(held))
        row["reply"] = msgspec.json.encode(reply).decode()
    return row


def _redacted_words(held: dict[str, Any]) -> dict[str, str]:
    return {name: redact(held[name]) for name in ("text", "quote") if name in held}


def _has_block(project: str, targets: tuple[str, ...]) -> bool:
    """An export alone is no permission to write into a folder. A block that is there already is."""
    with contextlib.suppress(OSError, MindError):
        files = [Path(project, target) for target in targets]
        # With no lasting line yet, only the private file has a block.
        groups = (files, [Path(project, PRIVATE_FILE)]) if files else ()
        return any(all(file.is_file() and markers.read_block(file.read_bytes()) for file in each) for each in groups)
    return False


class _Known:
    """The rows that a table has, at eight bytes each."""

    def __init__(self, transaction: Transaction, table: str) -> None:
        self._columns, self._hashes = _IDENTITY[table], pl.Series(dtype=pl.UInt64)
        for name in filter(None, (table, ignoring.HIDDEN.get(table))):
            for part in transaction.parts(name):
                self._hashes.append(transaction.read_parts(name, [part], columns=self._columns).hash_rows())
        self._hashes = self._hashes.sort()

    def new_among(self, frame: pl.DataFrame) -> pl.DataFrame:
        hashes = frame.select(self._columns).hash_rows()
        new = hashes.is_first_distinct()
        if self._hashes.len():
            nearest = self._hashes.search_sorted(hashes).clip(upper_bound=self._hashes.len() - 1)
            new &= self._hashes.gather(nearest) != hashes
        return frame.filter(new)
