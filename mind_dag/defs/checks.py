"""Asset checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import dagster as dg
from msgspec.structs import replace

from mind_dag.core.bundled import data_path
from mind_dag.defs.resource import MindStore, discreetly
from mind_dag.pipeline import checks
from mind_dag.publish.gate import GUARDED_TABLES
from mind_dag.stages.extract.direct import judge_records, read_turns
from mind_dag.stages.extract.scoring import evaluate
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot

_LEAST_PRECISION = 0.7
_FEWEST_PUBLISHED = 10


@dataclass(frozen=True)
class Check:
    asset: str
    name: str
    description: str
    find: Callable[[Snapshot], checks.Violations]
    blocking: bool = False

    @property
    def spec(self) -> dg.AssetCheckSpec:
        return dg.AssetCheckSpec(self.name, asset=self.asset, description=self.description, blocking=self.blocking)

    def result(self, snapshot: Snapshot) -> dg.AssetCheckResult:
        checked, ids = self.find(snapshot)
        metadata: dict[str, int | str] = {"checked": checked, "violations": len(ids), "first ids": ", ".join(ids[:10])}
        return dg.AssetCheckResult(asset_key=self.asset, check_name=self.name, passed=not ids, metadata=metadata)


_PARTICULAR = (
    Check("facets", "quotes_found", "Every facet's quote is in its event.", checks.unfounded_quotes),
    Check("claude_md", "within_budget", "Every block is at most 5 KB.", checks.oversized_blocks),
)


def checks_of(asset: str, table: str | None) -> Iterator[Check]:
    """Those that block are the ones that `publish/gate.py` applies."""
    if table:
        find = partial(checks.wrong_schemas, table=table)
        yield Check(asset, "schema", "Every file has the declared columns and types.", find, table in GUARDED_TABLES)
    if table == "documents":
        find = partial(checks.leaking_documents, kind=asset)
        yield Check(asset, "no_secrets", "No document holds what looks like a secret.", find, blocking=True)
    elif table in checks.SEARCHED:
        find = partial(checks.leaked_secrets, table=table)
        yield Check(asset, "no_secrets", "No row holds what looks like a secret.", find)
    yield from (check for check in _PARTICULAR if check.asset == asset)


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
