"""What `dagster dev` loads."""

import dagster as dg

from mind_dag.defs import automation, checks
from mind_dag.defs.assets import source_assets, step_asset
from mind_dag.defs.resource import MindStore
from mind_dag.pipeline.steps import STEPS


def build_definitions(store: MindStore | None = None) -> dg.Definitions:
    return dg.Definitions(
        assets=[source_assets, *map(step_asset, STEPS)],
        asset_checks=[checks.extraction_quality],
        jobs=[automation.index_job],
        sensors=[automation.changed_files, automation.follow_sources, automation.runs_elsewhere],
        schedules=[automation.daily],
        resources={"store": store or MindStore()},
        # A process for each step would spend far longer importing than working.
        executor=dg.in_process_executor,
    )


defs = build_definitions()
