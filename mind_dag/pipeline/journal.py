"""A short record of the stages that ran outside Dagster, which its sensor turns into asset history."""

import contextlib
import os
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from mind_dag.core.home import JOURNAL_FILE
from mind_dag.core.nested import MALFORMED

_MAX_BYTES = 200_000


class Entry(msgspec.Struct):
    at: datetime
    origin: str
    stage: str
    rows: dict[str, int]
    seconds: float


def _path(home: Path) -> Path:
    return home / JOURNAL_FILE


def note_run(home: Path, origin: str, stage: str, rows: dict[str, int], seconds: float) -> None:
    path = _path(home)
    with contextlib.suppress(OSError):  # it is only history: the work itself is committed
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(msgspec.json.encode(Entry(datetime.now(UTC), origin, stage, rows, round(seconds, 3))) + b"\n")
            full = file.tell() > _MAX_BYTES
        if full:
            os.replace(path, path.with_suffix(".old"))


def runs_since(home: Path, moment: datetime | None) -> list[Entry]:
    entries = []
    for path in (_path(home).with_suffix(".old"), _path(home)):
        with contextlib.suppress(OSError):
            for line in path.read_bytes().splitlines():
                with contextlib.suppress(*MALFORMED):
                    entries.append(msgspec.json.decode(line, type=Entry))
    return [entry for entry in entries if moment is None or entry.at > moment]
