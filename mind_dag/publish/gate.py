"""What a document must pass before it is written. Only a run that has something to write comes here."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.redact import redact
from mind_dag.store import Snapshot
from mind_dag.store.schemas import TABLES, polars_schema

# No document is made from the vectors.
GUARDED_TABLES = tuple(n for n, table in TABLES.items() if table.public and not table.primary and n != "embeddings")

_MARK = "[REDACTED]"


@cache  # a file of the store is named by its content
def _fits(table: str, file: Path) -> bool:
    """`fits_schema` in Polars' terms: importing pyarrow would add 150 ms to every pass that writes."""
    import polars as pl

    with open(file, "rb") as content:
        found = pl.read_parquet_schema(content)
    optional = TABLES[table].nullable.difference(found)
    return dict(found) == {name: kind for name, kind in polars_schema(table).items() if name not in optional}


def holds_secret(text: str) -> bool:
    return redact(text).count(_MARK) > text.count(_MARK)


def would_leak(path: str, content: str) -> bool:
    # In JSON a word that is a key, such as "password", would make a secret of whatever is filed under it.
    texts = _strings(json.loads(content)) if path.endswith(".json") else [content]
    return any(map(holds_secret, texts))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Gate:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def admit(self, path: str, content: str | None, project: str | None) -> None:
        """Raises unless `content` may be written. Taking a document away, with None, is always allowed."""
        if content is None:
            return
        if misfit := next(self._misfits(project), None):
            raise MindError(f"{path}: not written, since {misfit} lacks its table's columns. Run `mind index --full`.")
        if would_leak(path, content):
            raise MindError(
                f"{path}: not written, since it would hold what looks like a secret. "
                'See `mind sql "from documents"`, and take it out where it came from.'
            )

    def _misfits(self, project: str | None) -> Iterator[Path]:
        """Among the files that hold this project's rows. A document of no project may draw on any."""
        for table in GUARDED_TABLES:
            for part in self._snapshot.parts(table):
                if project is None or any(shard == project or shard.endswith(f":{project}") for shard in part.shards):
                    file = self._snapshot.folder / part.blob.file
                    if not _fits(table, file):
                        yield file
