"""Rules that the user had to say again, and whether they were written down by then."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from mind_dag.core.git import ask_git
from mind_dag.hosts import EDIT_TOOLS
from mind_dag.pipeline.journal import runs_since
from mind_dag.stages.memory.compare import stated_in
from mind_dag.stages.memory.instructions import instruction_files
from mind_dag.stages.memory.reasons import OmissionKind
from mind_dag.stages.run import Run
from mind_dag.workbench.delivery import Delivery

_RIGHT_AFTER = timedelta(minutes=5)


class Written(NamedTuple):
    # A time by which it was there. It may have been there sooner.
    by: datetime
    where: str


@dataclass(frozen=True)
class Repeat:
    delivery: Delivery
    written: Written | None
    # In how many conversations it came up after it was written down.
    said_since: int


def repeated(run: Run, deliveries: list[Delivery]) -> list[Repeat]:
    """Most often said first."""
    snapshot = run.store.snapshot()
    live = [each for each in deliveries if each.memory["status"] in ("active", "candidate")]
    live = [each for each in live if each.memory["support"] > 1 or each.memory["omitted_kind"] == OmissionKind.STATED]
    wanted = pl.col("memory_id").is_in([each.memory["memory_id"] for each in live]) & (pl.col("origin") == "user")
    evidence = snapshot.read("evidence", where=wanted)
    threads = pl.col("thread_id").is_in(evidence["thread_id"].implode()) & (pl.col("outcome") == "ok")
    editing = pl.col("tool").is_in(EDIT_TOOLS) & pl.col("file").str.ends_with(".md")
    edits = snapshot.read("actions", columns=["thread_id", "ts", "file"], where=threads & editing)
    renders = [entry.at for entry in runs_since(run.home, None) if entry.stage == "claude_md"]
    repeats = snapshot.read("repeats")
    said, rows = evidence.partition_by("memory_id", as_dict=True), []
    for delivery in live:
        memory = delivery.memory
        if (own := said.get((memory["memory_id"],))) is None:
            continue
        again = repeats.filter(memory_id=memory["memory_id"])
        active_since = again["active_since"].first()
        shown = [at for at in renders if isinstance(active_since, datetime) and at > active_since]
        written = min(_places(run, delivery, own, edits, shown), default=None)
        # A line that the user wrote down by hand is a repeat from the first time that it is said.
        since = sum(ts > written.by for ts in (own["ts"].sort()[0], *again["ts"])) if written else 0
        if since or memory["support"] > 1:
            rows.append(Repeat(delivery, written, since))
    return sorted(rows, key=lambda repeat: -repeat.delivery.memory["support"])


def _places(
    run: Run, delivery: Delivery, said: pl.DataFrame, edits: pl.DataFrame, renders: list[datetime]
) -> Iterator[Written]:
    memory = delivery.memory
    if not (project := run.registry.project(memory["project"] or "")):
        return
    if not delivery.left_out and project.write_block:
        yield from (Written(at, "the block") for at in renders)
    if not memory["omitted_kind"]:
        return
    if memory["omitted_kind"] == OmissionKind.WRITTEN and (name := memory["omitted_for"]):
        soon = (pl.col("ts_right") - pl.col("ts")).is_between(timedelta(), _RIGHT_AFTER)
        for at in said.join(edits, on="thread_id").filter(soon & pl.col("file").str.ends_with(name))["ts_right"]:
            yield Written(at, name)
    for path, text in instruction_files(run, project).items():
        if stated_in(memory["text"], text):
            yield Written(_written_by(path, text, memory["text"]), path.name)


@lru_cache(500)
def _written_by(path: Path, text: str, rule: str) -> datetime:
    """The commit that brought the line in, or else the file's last change."""
    line = next((line.strip() for line in text.splitlines() if stated_in(rule, line)), "")
    commits = ask_git(path.parent, "log", "--no-textconv", "--format=%ct", f"-S{line}", "--", path.name) if line else ""
    return datetime.fromtimestamp(int(commits.split()[0]) if commits else path.stat().st_mtime, UTC)
