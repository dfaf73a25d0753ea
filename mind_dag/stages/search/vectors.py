"""Exact nearest neighbours, by one pass over 8-bit vectors."""

import mmap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mind_dag.stages.search.copies import copy_path, is_intact
from mind_dag.store import Snapshot
from mind_dag.store.manifest import Part

# Few enough to stay in the processor's cache once they are floats.
_ROWS_AT_ONCE = 256
# A handful of vectors may lie close together by chance.
_LEAST_DEVIATION = 0.02


class Vectors(NamedTuple):
    matrices: list[NDArray[np.int8]]
    scales: NDArray[np.float32]
    # The distinct texts' hashes in order, and a row for each.
    hashes: NDArray[np.int64]
    rows: NDArray[np.intp]


_loaded: tuple[object, Vectors] | None = None


def _whole_numbers(vectors: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Their products add up exactly, so a similarity does not depend on where its vector lies in a file."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def quantised(snapshot: Snapshot, part: Part) -> bytes:
    """A copy's content: every text's hash, then every scale, then every vector."""
    frame = snapshot.read_parts("embeddings", [part], columns=["text_hash", "vector"])
    pieces = [
        _whole_numbers(piece["vector"].explode().to_numpy().astype(np.float32).reshape(piece.height, -1))
        for piece in frame.iter_slices(2000)
    ]
    arrays = frame["text_hash"].to_numpy(), *(scales for _, scales in pieces), *(matrix for matrix, _ in pieces)
    return b"".join(array.tobytes() for array in arrays)


def _content(home: Path, snapshot: Snapshot, part: Part) -> bytes | mmap.mmap:
    try:
        if is_intact(path := copy_path(home, part)):
            with open(path, "rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:
        pass
    return quantised(snapshot, part)


def load_vectors(home: Path, snapshot: Snapshot, parts: list[Part]) -> Vectors:
    global _loaded
    loaded, key = _loaded, (home, [(part.blob.file, is_intact(copy_path(home, part))) for part in parts])
    if loaded is None or loaded[0] != key:
        hashes, scales, matrices = [], [], []
        for part in parts:
            content = _content(home, snapshot, part)
            hashes.append(np.frombuffer(content, np.int64, part.rows))
            scales.append(np.frombuffer(content, np.float32, part.rows, offset=8 * part.rows))
            matrices.append(np.frombuffer(content, np.int8, offset=12 * part.rows).reshape(part.rows, -1))
        distinct, rows = np.unique(np.concatenate(hashes), return_index=True)
        _loaded = loaded = key, Vectors(matrices, np.concatenate(scales), distinct, rows)
    return loaded[1]


class Similarities:
    """A query's cosine with every text that is embedded."""

    def __init__(self, vectors: Vectors, query: NDArray[np.float32]) -> None:
        (whole,), (scale,) = _whole_numbers(query[None])
        factor = whole.astype(np.float32)
        products = [
            matrix[start : start + _ROWS_AT_ONCE].astype(np.float32) @ factor
            for matrix in vectors.matrices
            for start in range(0, len(matrix), _ROWS_AT_ONCE)
        ]
        self._hashes = vectors.hashes
        self._cosines = (np.concatenate(products) * vectors.scales * scale)[vectors.rows]
        self._mean, self._deviation = float(self._cosines.mean()), max(float(self._cosines.std()), _LEAST_DEVIATION)

    def nearest(self, count: int, least: float) -> list[int]:
        """The hashes of the nearest texts, with all that tie for the last place."""
        if count < len(self._cosines):
            least = max(least, np.partition(self._cosines, -count)[-count])
        hashes: list[int] = self._hashes[self._cosines >= least].tolist()
        return hashes

    def of(self, hashes: Sequence[int]) -> list[float | None]:
        """None for a text that is not embedded yet."""
        wanted = np.array(hashes, np.int64)
        rows = np.searchsorted(self._hashes, wanted).clip(max=len(self._hashes) - 1)
        found = zip(self._cosines[rows].tolist(), (self._hashes[rows] == wanted).tolist(), strict=True)
        return [cosine if known else None for cosine, known in found]

    def z_score(self, cosine: float) -> float:
        return (cosine - self._mean) / self._deviation
