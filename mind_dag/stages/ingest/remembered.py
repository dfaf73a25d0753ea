"""What was given to `remember` becomes an event, so that it has evidence like any other memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mind_dag.core.files import digest
from mind_dag.core.home import VERDICTS_FILE
from mind_dag.settings.verdicts import SOURCE, Verdict
from mind_dag.sources.items import Event
from mind_dag.stages.ingest.ignoring import ignore_digest
from mind_dag.stages.ingest.shards import REMEMBERED, labelled_shard, place_of
from mind_dag.stages.run import Run

if TYPE_CHECKING:
    from mind_dag.stages.ingest.sink import Sink


def _stated(run: Run) -> list[Verdict]:
    return [verdict for verdict in run.verdicts if verdict.action in ("remember", "suggest") and not verdict.quotes]


def remembered_digest(run: Run) -> str:
    stated = [(verdict.id, verdict.text, verdict.project) for verdict in _stated(run)]
    return digest(stated) + (ignore_digest(run) if stated else "")


def ingest_remembered(run: Run, sink: Sink) -> None:
    from mind_dag.stages.ingest.sink import event_row

    rows, transaction = [], sink.transaction
    for verdict in _stated(run):
        own = verdict.action == "remember"
        event = Event(
            source_id=verdict.id,
            thread_id=f"{SOURCE}:{verdict.id}",
            ts=verdict.at,
            role="user" if own else "assistant",
            kind="remembered" if own else "agent_memory",
            text=verdict.text,
            position=0,
            cwd=verdict.project,
        )
        row = event_row(event, SOURCE, 1, str(run.home / VERDICTS_FILE), verdict.project)
        rows.append(row | {"shard": labelled_shard(verdict.project, REMEMBERED)})
    shards = [shard for shard in transaction.versions("records") if place_of(shard)[2] == REMEMBERED]
    transaction.replace("records", sink.admitted(rows), shards)
