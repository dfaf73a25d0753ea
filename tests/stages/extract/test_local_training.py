from pathlib import Path

import msgspec
import pytest

from mind_dag.core.bundled import data_path
from mind_dag.core.errors import MindError
from mind_dag.stages.extract.local.model import WEIGHTS, Weights
from mind_dag.stages.extract.local.train import examples, fit


def test_the_shipped_weights_are_what_the_training_set_gives() -> None:
    shipped = msgspec.msgpack.decode(data_path(*WEIGHTS).read_bytes(), type=Weights)
    rebuilt = fit(examples(data_path("training")))
    for old, new in zip(
        (shipped.lasting, *shipped.types.values()), (rebuilt.lasting, *rebuilt.types.values()), strict=True
    ):
        # Another processor may round a weight the other way, or drop one that is just at the cut-off.
        differing = [name for name in old.keys() | new.keys() if abs(old.get(name, 0) - new.get(name, 0)) > 1]
        assert len(differing) <= 5, "run: python -m mind_dag.stages.extract.local.train"


def test_a_bad_training_line_is_named(tmp_path: Path) -> None:
    (tmp_path / "bad.tsv").write_text("# note\nD\tfine\nX\tnot a label\n", encoding="utf-8")
    with pytest.raises(MindError, match=r"bad\.tsv:3"):
        examples(tmp_path)
