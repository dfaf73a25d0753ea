"""Each file of the `embeddings` table has a copy in 8 bits, which a query maps into memory with no Parquet reader."""

import contextlib
import os
from pathlib import Path

from mind_dag.core.files import write_atomic
from mind_dag.stages.search import vector_folder
from mind_dag.store import Snapshot
from mind_dag.store.manifest import Part

# Every copy is dated to this second, so that a later write to it shows.
_WRITTEN = 1_700_000_000


def copy_path(home: Path, part: Part) -> Path:
    return vector_folder(home) / f"{Path(part.blob.file).stem}.int8"


def is_intact(path: Path) -> bool:
    try:
        return os.stat(path).st_mtime == _WRITTEN
    except OSError:
        return False


def _held(home: Path) -> set[Path]:
    return set(vector_folder(home).iterdir()) if vector_folder(home).is_dir() else set()


def are_current(home: Path, snapshot: Snapshot) -> bool:
    wanted = {copy_path(home, part) for part in snapshot.parts("embeddings")}
    return _held(home) == wanted and all(map(is_intact, wanted))


def write_copies(home: Path, snapshot: Snapshot) -> None:
    """Callers hold the writer lock. A reader that misses a copy reads the table's own file."""
    wanted = {copy_path(home, part): part for part in snapshot.parts("embeddings")}
    for path, part in wanted.items():
        if not is_intact(path):
            from mind_dag.stages.search.vectors import quantised

            write_atomic(path, quantised(snapshot, part))
            os.utime(path, (_WRITTEN, _WRITTEN))
    for path in _held(home).difference(wanted):
        with contextlib.suppress(OSError):
            path.unlink()
