"""The job, the file sensor and the daily schedule."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import dagster as dg

from mind_dag.defs.assets import assets_of, metadata_of
from mind_dag.defs.resource import MindStore
from mind_dag.pipeline.freshness import pending_work
from mind_dag.pipeline.journal import Entry, runs_since
from mind_dag.pipeline.steps import STEPS
from mind_dag.store import Snapshot

index_job = dg.define_asset_job("index", description="Everything that `mind index` does.")

_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
_STAGES = {stage.name: stage for stage in STEPS}
_MAX_REPORTED = 200
# A run that died with its server stays "started" for good, and must not hold the sensor up for ever.
_LONGEST_WAIT_SECONDS = 120


@dg.sensor(job=index_job, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def changed_files(context: dg.SensorEvaluationContext, store: MindStore) -> dg.RunRequest | dg.SkipReason:
    """Materializes what a changed transcript, note, commit, verdict or setting affects."""
    running = context.instance.get_run_records(dg.RunsFilter(job_name=index_job.name, statuses=_UNFINISHED), limit=1)
    if running and datetime.now().timestamp() - running[0].create_timestamp.timestamp() < _LONGEST_WAIT_SECONDS:
        return dg.SkipReason("A run is under way.")
    stages, fingerprint = pending_work(store.new_run())
    # The same fingerprint again means that the last run could do nothing about it.
    known = context.cursor == fingerprint
    context.update_cursor(fingerprint)
    if known or not stages:
        return dg.SkipReason("Nothing has changed.")
    return dg.RunRequest(asset_selection=[dg.AssetKey(asset) for stage in stages for asset in assets_of(stage)])


@dg.sensor(minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def runs_elsewhere(context: dg.SensorEvaluationContext, store: MindStore) -> dg.SensorResult:
    """Adds what the CLI and the daemon did to each asset's history."""
    run = store.new_run()
    entries = runs_since(run.home, datetime.fromisoformat(context.cursor) if context.cursor else None)
    newest, events = {entry.stage: entry for entry in entries}, list[dg.AssetMaterialization]()
    for entry in entries[-_MAX_REPORTED:]:
        events += _materializations(entry, run.store.snapshot() if entry is newest[entry.stage] else None)
    return dg.SensorResult(asset_events=events, cursor=entries[-1].at.isoformat() if entries else context.cursor)


def _materializations(entry: Entry, snapshot: Snapshot | None) -> Iterator[dg.AssetMaterialization]:
    """Outputs share one table, so only the newest run of each can be counted and shown, from `snapshot`."""
    for asset, table in (assets_of(_STAGES[entry.stage]) if entry.stage in _STAGES else {}).items():
        metadata: dict[str, Any] = {"seconds": entry.seconds, "ran at": dg.MetadataValue.timestamp(entry.at)}
        if table != "documents":
            metadata["dagster/row_count"] = entry.rows.get(table, 0)
        elif snapshot:
            metadata |= metadata_of(snapshot, asset, table)
        yield dg.AssetMaterialization(asset, description=f"Run by the {entry.origin}.", metadata=metadata)


def _local_zone() -> str:
    import tzlocal

    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"


daily = dg.ScheduleDefinition(
    name="daily",
    job=index_job,
    cron_schedule="5 0 * * *",
    execution_timezone=_local_zone(),
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Ages decisions and issues as the day turns, and retries failed analyses.",
)
