"""Asset checks."""

from collections.abc import Callable, Iterator
from functools import partial

import dagster as dg
from msgspec.structs import replace

from mind_dag.core.bundled import data_path
from mind_dag.defs.assets import assets_of
from mind_dag.defs.resource import MindStore, discreetly
from mind_dag.pipeline import checks
from mind_dag.pipeline.steps import STEPS
from mind_dag.stages.extract.direct import judge_records, read_turns
from mind_dag.stages.extract.scoring import evaluate
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot

_LEAST_PRECISION = 0.7
_FEWEST_PUBLISHED = 10

_CHECKS: dict[tuple[str, str], tuple[str, Callable[[Snapshot], checks.Violations]]] = {
    **{
        (asset, "schema"): (
            "Every file has the declared columns and types.",
            partial(checks.wrong_schemas, table=table),
        )
        for stage in STEPS
        for asset, table in assets_of(stage).items()
    },
    ("facets", "quotes_found"): ("Every facet's quote is in its event.", checks.unfounded_quotes),
    ("claude_md", "no_secrets"): ("No table or output holds what looks like a secret.", checks.leaked_secrets),
    ("claude_md", "within_budget"): ("Every block is at most 5 KB.", checks.oversized_blocks),
}


@dg.multi_asset_check(
    specs=[dg.AssetCheckSpec(name, asset=asset, description=text) for (asset, name), (text, _) in _CHECKS.items()],
    can_subset=True,
)
def invariants(context: dg.AssetCheckExecutionContext, store: MindStore) -> Iterator[dg.AssetCheckResult]:
    snapshot = discreetly(lambda: store.new_run().store.snapshot())
    for key in sorted(context.selected_asset_check_keys):
        checked, ids = discreetly(partial(_CHECKS[key.asset_key.to_user_string(), key.name][1], snapshot))
        metadata: dict[str, int | str] = {"checked": checked, "violations": len(ids), "first ids": ", ".join(ids[:10])}
        yield dg.AssetCheckResult(asset_key=key.asset_key, check_name=key.name, passed=not ids, metadata=metadata)


@dg.asset_check(asset="facets")
def extraction_quality(store: MindStore) -> dg.AssetCheckResult:
    """With your settings the local judge is precise on the bundled set, and you keep most of what it publishes."""
    return discreetly(lambda: _quality(store.new_run()))


def _quality(run: Run) -> dg.AssetCheckResult:
    records = list(read_turns(data_path("eval", "turns.jsonl"), run.reporter.warn))
    judged = judge_records(records, replace(run.config.extract, backend="local"), None, run.reporter.warn)
    published = evaluate(records, judged)["published"]
    facets = run.store.snapshot().read("facets", columns=["event_id", "status"])
    unasked = set(facets.filter(status="active")["event_id"])
    rejected = {quote.event_id for v in run.verdicts if v.action == "forget" for quote in v.said} & unasked
    kept = 1 - len(rejected) / max(len(unasked), 1)
    return dg.AssetCheckResult(
        passed=published["precision"] >= _LEAST_PRECISION
        and (len(unasked) < _FEWEST_PUBLISHED or kept >= _LEAST_PRECISION),
        severity=dg.AssetCheckSeverity.WARN,
        description=f"Precision is {published['precision']:.0%} on the bundled set, and you rejected "
        f"{len(rejected)} of the {len(unasked)} turns published unasked. `mind notebook quality` shows more.",
        metadata={**{f"bundled {name}": value for name, value in published.items()}, "share you kept": round(kept, 3)},
    )
