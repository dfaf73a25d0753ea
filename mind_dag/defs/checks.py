"""Asset checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import dagster as dg
import polars as pl
from msgspec.structs import replace

from mind_dag.core.bundled import data_path
from mind_dag.defs.resource import MindStore, discreetly
from mind_dag.pipeline import checks
from mind_dag.publish.gate import GUARDED_TABLES
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.direct import judge_records, read_turns
from mind_dag.stages.extract.grounding import GIVEN
from mind_dag.stages.extract.scoring import evaluate
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot

_LEAST_PRECISION = 0.7
_PUBLISHED_UNASKED = (pl.col("status") == "active") & (pl.col("backend") != GIVEN)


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


# After `memories`, which is where a verdict takes effect.
@dg.asset_check(asset="facets", additional_deps=["memories"])
def extraction_quality(store: MindStore) -> dg.AssetCheckResult:
    """With your settings the local judge is precise on the bundled set, and you keep most of what it publishes."""
    return discreetly(lambda: _quality(store.new_run()))


def evaluations(run: Run, assets: dict[str, str | None]) -> list[dg.AssetCheckEvaluation]:
    """The checks of assets that were made outside Dagster, each given with its table."""
    snapshot = run.store.snapshot()
    made = [(check.spec, check.result(snapshot)) for pair in assets.items() for check in checks_of(*pair)]
    if assets.keys() & {"facets", "memories"}:
        made += [(spec, _quality(run)) for spec in extraction_quality.check_specs]
    return [
        dg.AssetCheckEvaluation(
            spec.asset_key,
            spec.name,
            result.passed,
            result.metadata,
            severity=result.severity,
            description=result.description,
            blocking=spec.blocking,
        )
        for spec, result in made
    ]


@lru_cache(1)
def _bundled_scores(settings: Extract) -> dict[str, float]:
    records = list(read_turns(data_path("eval", "turns.jsonl"), lambda warning: None))
    judged = judge_records(records, replace(settings, backend="local"), None, lambda warning: None)
    return dict(evaluate(records, judged)["published"])


def _quality(run: Run) -> dg.AssetCheckResult:
    bundled, snapshot = _bundled_scores(run.config.extract), run.store.snapshot()
    unasked = snapshot.read("facets", columns=["facet_id"], where=_PUBLISHED_UNASKED).unique()
    # The memory's status is what all the verdicts on it come to. Rejecting a user-level copy leaves the rule in force.
    forgotten = (pl.col("status") == "forgotten") & ~pl.col("memory_id").str.starts_with(PROMOTED)
    behind = snapshot.read("evidence", columns=["memory_id", "facet_id"]).join(
        snapshot.read("memories", columns=["memory_id"], where=forgotten), on="memory_id"
    )
    rejected = unasked.join(behind, on="facet_id", how="semi").height
    kept = (unasked.height - rejected) / unasked.height if unasked.height else 1.0
    return dg.AssetCheckResult(
        passed=min(bundled["precision"], kept) >= _LEAST_PRECISION,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"Precision is {bundled['precision']:.0%} on the bundled set, and you rejected "
        f"{rejected} of the {unasked.height} facets published unasked. `mind notebook quality` shows more.",
        metadata={**{f"bundled {name}": value for name, value in bundled.items()}, "share you kept": round(kept, 3)},
    )
