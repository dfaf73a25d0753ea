"""What Dagster is shown of an asset's content."""

import re
import textwrap
from typing import TYPE_CHECKING, Any

import dagster as dg

from mind_dag.core.redact import redact
from mind_dag.stages.render.inert import code
from mind_dag.store import Snapshot

if TYPE_CHECKING:
    import polars as pl

# These are written for agents to read anyway. Nothing else that holds text may go into Dagster's own storage.
_PREVIEWED = ("claude_md", "mindmark")
_MOST_PREVIEWS, _PREVIEW_COLUMNS = 3, 120


def metadata_of(snapshot: Snapshot, asset: str, table: str | None) -> dict[str, Any]:
    if table is None:
        return {}
    if table != "documents":
        return {"dagster/row_count": snapshot.rows(table)}
    documents = snapshot.read(table).filter(kind=asset).sort("path")
    metadata: dict[str, Any] = {"dagster/row_count": documents.height}
    if asset in _PREVIEWED and (shown := _latest(snapshot, documents)).height:
        metadata["largest, in bytes"] = documents["content"].str.len_bytes().max()
        metadata["preview"] = dg.MetadataValue.md(
            "\n\n".join(map(_fenced, shown["path"], map(redact, shown["content"])))
        )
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
