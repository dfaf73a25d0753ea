"""Rebuilds the shipped weights from data/training: `python -m mind_dag.stages.extract.local.train`."""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize  # type: ignore[import-untyped]
from scipy.sparse import csr_array  # type: ignore[import-untyped]
from scipy.special import log_softmax  # type: ignore[import-untyped]

from mind_dag.core.bundled import data_path
from mind_dag.core.errors import MindError
from mind_dag.stages.extract.local.lexicon import read
from mind_dag.stages.extract.local.model import BIAS, FACET_TYPES, SCALE, WEIGHTS, Vector, Weights, vector

_DROP = "D"
_PENALTY = 0.3


def examples(folder: Path) -> list[tuple[str, str]]:
    found: dict[str, str] = {}
    for path in sorted(folder.glob("*.tsv")):
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
            if not line.strip() or line.startswith("#"):
                continue
            label, _, text = line.partition("\t")
            if label not in (*FACET_TYPES, _DROP) or not text.strip():
                raise MindError(f"{path}:{number}: expected one of {''.join(FACET_TYPES)}{_DROP}, a tab, and a text")
            found.setdefault(text.strip(), label)
    return [(label, text) for text, label in sorted(found.items())]


def fit(lines: list[tuple[str, str]]) -> Weights:
    names, matrix = _design([vector(read(text)) for _, text in lines])
    labels = np.array([label for label, _ in lines])
    kept = labels != _DROP
    lasting = _regress(matrix, np.stack([~kept, kept], axis=1), np.array([0.0, BIAS]))
    types = _regress(matrix[kept], labels[kept, None] == np.array(list(FACET_TYPES)), np.zeros(len(FACET_TYPES)))
    return Weights(
        _table(names, lasting[:, 1] - lasting[:, 0], smallest=0.03),
        {name: _table(names, types[:, at], smallest=0.06) for at, name in enumerate(FACET_TYPES.values())},
    )


def _design(vectors: list[Vector]) -> tuple[list[str], Any]:
    """The features that more than one line has, and a row of their values for each line."""
    counts = Counter(name for views in vectors for view, _ in views for name in view)
    names = sorted(name for name, count in counts.items() if count > 1)
    columns = {name: at for at, name in enumerate(names)}
    cells = sorted(
        (row, columns[name], value)
        for row, views in enumerate(vectors)
        for view, value in views
        for name in view
        if name in columns
    )
    rows, cols, values = zip(*cells, strict=True)
    return names, csr_array((values, (rows, cols)), shape=(len(vectors), len(names)))


def _regress(matrix: Any, targets: NDArray[np.bool_], bias: NDArray[np.float64]) -> NDArray[np.float64]:
    """Softmax regression around a fixed bias, which scikit-learn cannot do."""
    shape = (matrix.shape[1], targets.shape[1])

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logs = log_softmax(matrix @ flat.reshape(shape) + bias, axis=1)
        slope = matrix.T @ (np.exp(logs) - targets)
        return -logs[targets].sum() + _PENALTY * np.square(flat).sum() / 2, slope.ravel() + _PENALTY * flat

    # Run to the one optimum, so that the rounded weights do not depend on the path there.
    options = {"ftol": 0, "gtol": 1e-7, "maxiter": 2000}
    best = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(best.x).reshape(shape)


def _table(names: list[str], weights: NDArray[np.float64], *, smallest: float) -> dict[str, int]:
    pairs = zip(names, weights.tolist(), strict=True)
    return {name: round(weight * SCALE) for name, weight in pairs if abs(weight) >= smallest}


def main() -> None:
    lines = examples(data_path("training"))
    path = data_path(*WEIGHTS)
    path.write_bytes(msgspec.msgpack.encode(fit(lines)))
    print(f"{path}: {path.stat().st_size:,} bytes from {len(lines):,} lines")


if __name__ == "__main__":
    main()
