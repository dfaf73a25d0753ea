"""Embedding, by chunk."""

import io
from collections.abc import Callable
from pathlib import Path

import msgspec
import polars as pl

from mind_dag.pipeline.chunks.folder import Folder, chunk_size, require_same
from mind_dag.settings.config import Search
from mind_dag.stages.run import Run
from mind_dag.stages.search import embedding
from mind_dag.stages.search.indexing import VECTOR_KEY
from mind_dag.stages.search.model import ModelUnavailable, download, local_folder, model_id, require_engine
from mind_dag.store import Snapshot

PREFIX = "embed"
LEAST_TEXTS = 1000
# How many rows are held in memory, as texts or as vectors.
_ROWS_AT_ONCE = 50_000


class _Rows(msgspec.Struct):
    """Texts on the way out, and vectors on the way back."""

    model: str
    parquet: bytes

    @classmethod
    def of(cls, model: str, frame: pl.DataFrame) -> "_Rows":
        frame.write_parquet(buffer := io.BytesIO())
        return cls(model, buffer.getvalue())


def fetch_model(settings: Search, announce: Callable[[str], None]) -> Path:
    require_engine(settings)
    return local_folder(settings) or download(settings, announce)


def plan(run: Run, snapshot: Snapshot, folder: Folder) -> None:
    model = model_id(run.config.search, fetch_model(run.config.search, run.reporter.warn))
    missing, serial = embedding.missing(snapshot, model), 0
    size = chunk_size(missing.height, LEAST_TEXTS)
    for lot in missing.iter_slices(size * max(1, _ROWS_AT_ONCE // size)):
        # Equal texts lie together, since a chunk embeds each of its texts once.
        texts = embedding.with_texts(snapshot, lot).sort("text_hash", maintain_order=True)
        for chunk in texts.iter_slices(size):
            folder.add(f"{PREFIX}_{serial:04}", _Rows.of(model, chunk))
            serial += 1


def work(run: Run, folder: Folder, chunk: str, content: bytes) -> None:
    given, files = msgspec.msgpack.decode(content, type=_Rows), fetch_model(run.config.search, run.reporter.warn)
    require_same("embedding model", model_id(run.config.search, files), given.model)
    texts = pl.read_parquet(given.parquet)
    for part in folder.parts(chunk):
        done = pl.read_parquet(msgspec.msgpack.decode(part, type=_Rows).parquet, columns=VECTOR_KEY)
        texts = texts.join(done, on=VECTOR_KEY, how="anti", maintain_order="left")
    for vectors in embedding.embedded(run, files, given.model, texts):
        folder.put(chunk, msgspec.msgpack.encode(_Rows.of(given.model, vectors)))


def commit(run: Run, folder: Folder) -> None:
    """The caller holds the lock on embedding. A vector is stored only if its item and text are still there."""
    try:
        files = local_folder(run.config.search)
        model = model_id(run.config.search, files) if files else None
    except ModelUnavailable:
        return
    lot: list[pl.DataFrame] = []
    for part in folder.parts(f"{PREFIX}_*"):
        if (made := msgspec.msgpack.decode(part, type=_Rows)).model == model:
            lot.append(pl.read_parquet(made.parquet))
            if sum(frame.height for frame in lot) >= _ROWS_AT_ONCE:
                _store(run, made.model, lot)
                lot = []
    if lot and model:
        _store(run, model, lot)


def _store(run: Run, model: str, lot: list[pl.DataFrame]) -> None:
    wanted = embedding.missing(run.store.snapshot(), model)
    vectors = pl.concat(lot).unique(VECTOR_KEY, maintain_order=True)
    if (vectors := vectors.join(wanted, on=VECTOR_KEY, how="semi", maintain_order="left")).height:
        embedding.commit_vectors(run, model, vectors)
