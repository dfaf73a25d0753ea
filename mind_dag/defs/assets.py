"""One asset for each table or output, on the same functions that the CLI calls."""

import re
import textwrap
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import dagster as dg

from mind_dag.daemon.child import loggable
from mind_dag.defs.resource import MindStore, discreetly
from mind_dag.pipeline.running import run_step
from mind_dag.pipeline.step import Stage, Step
from mind_dag.pipeline.steps import STEPS
from mind_dag.stages.render.inert import code
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SQL_TYPES, TABLES

if TYPE_CHECKING:
    import polars as pl

# These are written for agents to read anyway. Nothing else that holds text may go into Dagster's own storage.
_PREVIEWED = ("claude_md", "mindmark")
_MOST_PREVIEWS, _PREVIEW_COLUMNS = 3, 120


def assets_of(stage: Step) -> dict[str, str]:
    """Each asset that a stage makes, and the table behind it."""
    return {stage.name if table == "documents" else table: table for table in stage.tables if TABLES[table].public}


def metadata_of(snapshot: Snapshot, asset: str, table: str) -> dict[str, Any]:
    if table != "documents":
        return {"dagster/row_count": snapshot.rows(table)}
    documents = snapshot.read(table).filter(kind=asset).sort("path")
    metadata: dict[str, Any] = {"dagster/row_count": documents.height}
    if asset in _PREVIEWED and (shown := _latest(snapshot, documents)).height:
        metadata["largest, in bytes"] = documents["content"].str.len_bytes().max()
        metadata["preview"] = dg.MetadataValue.md("\n\n".join(map(_fenced, shown["path"], shown["content"])))
    return metadata


def _latest(snapshot: Snapshot, documents: "pl.DataFrame") -> "pl.DataFrame":
    """Of the projects last worked on. The whole store's map has no project, and may name what is personal."""
    worked = snapshot.read("sessions", columns=["project", "ended_at"]).group_by("project").max()
    dated = documents.drop_nulls("project").join(worked, on="project", how="left")
    return dated.sort("ended_at", "path", descending=[True, False], nulls_last=True).head(_MOST_PREVIEWS)


def _fenced(path: str, text: str) -> str:
    """Nothing in it can close the fence, so none of it is taken for Markdown."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    # Dagster cuts long lines off.
    lines = "\n".join(textwrap.fill(line, _PREVIEW_COLUMNS, subsequent_indent="  ") for line in text.split("\n"))
    return f"### {code(path)}\n\n{fence}text\n{lines}\n{fence}"


# Reading the sources is part of `raw_events`, and it stores the tool calls too.
_MADE_BY = {table: asset for stage in STEPS for asset, table in assets_of(stage).items()} | {
    "action_records": "raw_events"
}
# Outputs share a table, so a stage cannot name another output among its inputs.
_ALSO_READS = {"hooks": {"claude_md"}}


def _spec(stage: Step, asset: str, table: str) -> dg.AssetSpec:
    columns = [dg.TableColumn(name, SQL_TYPES[kind]) for name, kind in TABLES[table].columns.items()]
    return dg.AssetSpec(
        asset,
        deps=sorted({_MADE_BY[name] for name in stage.inputs if name in _MADE_BY} | _ALSO_READS.get(asset, set())),
        group_name=stage.group,
        description=stage.description if asset == stage.name else TABLES[table].row,
        kinds={"markdown"} if table == "documents" else {"parquet", "polars"},
        code_version=str(stage.version) if isinstance(stage, Stage) else None,
        metadata={"dagster/column_schema": dg.TableSchema(columns), "table": table, "a row": TABLES[table].row},
    )


def stage_asset(stage: Step) -> dg.AssetsDefinition:
    made = assets_of(stage)

    @dg.multi_asset(name=stage.name, specs=[_spec(stage, *pair) for pair in made.items()], can_subset=True)
    def materialize(context: dg.AssetExecutionContext, store: MindStore) -> Iterator[dg.MaterializeResult[Any]]:
        def work() -> dict[str, dict[str, Any]]:
            run, started = store.new_run(), time.monotonic()
            run_step(stage, run)
            for warning in run.reporter.warnings:
                context.log.warning(loggable(warning))
            snapshot, seconds = run.store.snapshot(), round(time.monotonic() - started, 3)
            return {asset: metadata_of(snapshot, asset, table) | {"seconds": seconds} for asset, table in made.items()}

        for asset, metadata in discreetly(work).items():
            if dg.AssetKey(asset) in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=asset, metadata=metadata)

    return materialize
