"""The pipeline's own steps on a scratch copy of the store, with other settings and prompts."""

import contextlib
import io
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from mind_dag.core.files import digest, write_atomic
from mind_dag.core.home import PROMPTS_FOLDER, TRIALS_FOLDER
from mind_dag.pipeline.asking import consolidation_version
from mind_dag.pipeline.building import build
from mind_dag.pipeline.steps import STAGES
from mind_dag.settings.config import with_settings
from mind_dag.stages.extract.llm.prompts import save_prompt
from mind_dag.stages.extract.replies import model_version
from mind_dag.stages.run import Run
from mind_dag.stages.tables import LINE_SHARDS, SEGMENT_SHARDS
from mind_dag.store import Snapshot, Transaction
from mind_dag.store.transaction import frame_of

_PREFIX = "store-"
_ABANDONED_SECONDS = 24 * 3600
_ROW = ["shard", "key"]


@contextlib.contextmanager
def scratch_run(home: Path, settings: dict[str, object], prompts: Mapping[str, str]) -> Iterator[Run]:
    """Its verdicts, budget and exchange folder are the real ones. Run only stages and the model's tasks with it."""
    run = Run(home, embed=False, origin="workbench")
    run.config = with_settings(run.config, "extract", settings)
    with run.store.lock():  # so that no purge comes between reading the manifest and linking its files
        (home / TRIALS_FOLDER).mkdir(exist_ok=True)
        for left in (home / TRIALS_FOLDER).glob(f"{_PREFIX}*"):
            with contextlib.suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(left)
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=home / TRIALS_FOLDER))
        run.store, run.prompts_home = run.store.copy_to(folder), folder
    try:
        if (home / PROMPTS_FOLDER).is_dir():
            shutil.copytree(home / PROMPTS_FOLDER, folder / PROMPTS_FOLDER)
        for name, text in prompts.items():
            save_prompt(folder, name, text)
        with run.store.write() as transaction:
            add_replies(transaction, kept_files(run))
        yield run
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def build_through(run: Run, last: str) -> None:
    for stage in STAGES[: [stage.name for stage in STAGES].index(last) + 1]:
        build(stage, run, force=False)


def kept_files(run: Run) -> dict[str, Path]:
    """Where the replies to this run's prompts wait for Save, by pass. A first pass serves any prompt for the second."""
    read = model_version(run)
    names = {SEGMENT_SHARDS: digest(read), LINE_SHARDS: digest(read, consolidation_version(run))}
    return {start: run.home / TRIALS_FOLDER / f"{name}.parquet" for start, name in names.items()}


def _kept(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path.read_bytes()) if path.exists() else frame_of("replies", [])


def _lacking(rows: pl.DataFrame, snapshot: Snapshot) -> pl.DataFrame:
    return rows.join(snapshot.read("replies", columns=_ROW), on=_ROW, how="anti")


def add_replies(transaction: Transaction, files: Mapping[str, Path]) -> None:
    for path in filter(Path.exists, files.values()):
        transaction.append("replies", _lacking(_kept(path), transaction))


def keep_replies(run: Run, real: Snapshot) -> None:
    """So that no prompt is paid for twice, whatever becomes of the page."""
    new = _lacking(run.store.snapshot().read("replies"), real)
    for start, path in kept_files(run).items():
        if (rows := new.filter(pl.col("shard").str.starts_with(start))).height:
            rows.write_parquet(content := io.BytesIO())
            write_atomic(path, content.getvalue())
