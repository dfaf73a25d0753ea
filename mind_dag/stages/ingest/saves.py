"""File saves and daemon stops. The watcher leaves each in a small file, and a pass moves them into `records`."""

import contextlib
import os
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from mind_dag.core.files import digest, write_atomic
from mind_dag.core.home import PENDING_SAVES_FOLDER
from mind_dag.core.nested import MALFORMED
from mind_dag.core.repositories import repository_of
from mind_dag.sources.items import Event
from mind_dag.stages.run import Run

SOURCE = "daemon"
VERSION = 1


class Mark(msgspec.Struct, frozen=True):
    kind: Literal["save", "stop"]
    at: datetime
    # Names and counts, never a file's content.
    text: str
    # A stop is about every project, and so has none.
    project: str | None = None

    @property
    def id(self) -> str:
        return f"{self.kind}-{digest(self.at.timestamp(), self.project)}"


def _folder(home: Path) -> Path:
    return home / PENDING_SAVES_FOLDER


def leave_mark(home: Path, mark: Mark) -> None:
    from mind_dag.core.redact import redact

    clean = msgspec.structs.replace(mark, text=redact(mark.text))
    write_atomic(_folder(home) / f"{mark.id}.json", msgspec.json.encode(clean))


def waiting_saves(run: Run) -> list[Path]:
    return sorted(_folder(run.home).glob("*.json"))


def ingest_saves(run: Run) -> None:
    """With none waiting it takes no lock and imports nothing heavy."""
    if not (paths := waiting_saves(run)):
        return
    from mind_dag.stages.ingest.sink import Sink, event_row

    with run.store.write() as transaction:
        rows = []
        for path in list(paths):
            try:
                mark = msgspec.json.decode(path.read_bytes(), type=Mark)
            except FileNotFoundError:
                continue  # another pass took it while we waited for the lock
            except (OSError, *MALFORMED) as error:
                run.reporter.warn(f"{path}: cannot read ({type(error).__name__}); it is set aside as .damaged")
                paths.remove(path)
                with contextlib.suppress(OSError):
                    os.replace(path, path.with_suffix(".damaged"))
                continue
            event = Event(
                source_id=mark.id,
                thread_id=SOURCE,
                ts=mark.at,
                role="system",
                kind=mark.kind,
                text=mark.text,
                position=0,
                cwd=mark.project,
            )
            repo = mark.project and repository_of(mark.project)
            rows.append(event_row(event, SOURCE, VERSION, mark.project or str(run.home), repo))
        # A kill between the commit and the removal leaves files whose records are stored already.
        stored = set(transaction.read("records", {row["shard"] for row in rows}, columns=["event_id"])["event_id"])
        transaction.append("records", Sink(run, transaction).admitted(r for r in rows if r["event_id"] not in stored))
    for path in paths:
        path.unlink(missing_ok=True)
