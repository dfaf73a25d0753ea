"""The job, the sensors and the daily schedule."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from mind_dag.defs.assets import assets_of
from mind_dag.defs.checks import evaluations
from mind_dag.defs.metadata import metadata_of
from mind_dag.defs.resource import MindStore, discreetly
from mind_dag.pipeline.freshness import changed_sources
from mind_dag.pipeline.journal import Entry, runs_since
from mind_dag.pipeline.steps import STEPS
from mind_dag.store import Snapshot

index_job = dg.define_asset_job("index", description="Everything that `mind index` does.")

_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
_STAGES = {stage.name: stage for stage in STEPS}
_MAX_REPORTED = 200
_DATA_VERSION = "dagster/data_version"
# A run that died with its server stays "started" for good, and must not hold the sensor up for ever.
_LONGEST_WAIT_SECONDS = 120


@dg.sensor(minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def changed_files(context: dg.SensorEvaluationContext, store: MindStore) -> dg.SensorResult | dg.SkipReason:
    """Observes the sources that hold something new. The assets' automation condition does the rest."""
    running = context.instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED), limit=1)
    if running and datetime.now().timestamp() - running[0].create_timestamp.timestamp() < _LONGEST_WAIT_SECONDS:
        return dg.SkipReason("A run is under way.")
    run = store.new_run()
    # An earlier release left a bare digest here.
    before = dict(pair.split("=") for pair in (context.cursor or "").split() if "=" in pair)
    changed, seen = changed_sources(run, before)
    # A source that is put back as it was is news too, so no version is given twice.
    version = {_DATA_VERSION: datetime.now(UTC).isoformat()}
    return dg.SensorResult(
        asset_events=[dg.AssetObservation(name, tags=version) for name in changed],
        skip_reason=None if changed else "Nothing has changed.",
        cursor=" ".join(map("=".join, seen.items())),
    )


follow_sources = dg.AutomationConditionSensorDefinition(
    "follow_sources",
    target=dg.AssetSelection.all(),
    minimum_interval_seconds=2,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Materializes, in one run, everything downstream of the sources that have changed.",
)


@dg.sensor(minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def runs_elsewhere(context: dg.SensorEvaluationContext, store: MindStore) -> dg.SensorResult:
    """Adds what the CLI and the daemon did to each asset's history, and checks what they made."""
    run = store.new_run()
    entries = runs_since(run.home, datetime.fromisoformat(context.cursor) if context.cursor else None)
    newest, events = {entry.stage: entry for entry in entries}, list[dg.AssetMaterialization]()
    for entry in entries[-_MAX_REPORTED:]:
        events += _materializations(entry, run.store.snapshot() if entry is newest[entry.stage] else None)
    made = {asset: table for name in newest if name in _STAGES for asset, table in assets_of(_STAGES[name]).items()}
    # Dagster shows a check only if it came after the materialization.
    checked = discreetly(lambda: evaluations(run, made))
    cursor = entries[-1].at.isoformat() if entries else context.cursor
    return dg.SensorResult(asset_events=[*events, *checked], cursor=cursor)


def _materializations(entry: Entry, snapshot: Snapshot | None) -> Iterator[dg.AssetMaterialization]:
    """Outputs share one table, so only the newest run of each can be counted and shown, from `snapshot`."""
    for asset, table in (assets_of(_STAGES[entry.stage]) if entry.stage in _STAGES else {}).items():
        metadata: dict[str, Any] = {"seconds": entry.seconds, "ran at": dg.MetadataValue.timestamp(entry.at)}
        if table and table != "documents":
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
