"""What the local judge would publish at each threshold."""

from collections.abc import Sequence
from functools import lru_cache, partial

import polars as pl
from msgspec.structs import replace

from mind_dag.settings.config import Extract
from mind_dag.stages.extract import local
from mind_dag.stages.extract.direct import SampleTurn
from mind_dag.stages.extract.scoring import Agreement, agreement
from mind_dag.stages.extract.turns import Finding, Judgement, Turn
from mind_dag.store import Snapshot

# Muted phrases and near misses lie below the lowest, and cue phrases at the highest.
STEPS = tuple(step / 100 for step in range(20, 96, 5))

_stands_alone = lru_cache(20_000)(local.stands_alone)


@lru_cache(10_000)
def _judge(text: str, previous: str, settings: Extract) -> Judgement:
    return local.judge([Turn("", text, previous)], settings)[0]


def judge_locally(records: Sequence[SampleTurn], settings: Extract) -> list[Judgement]:
    return [_judge(record["text"], record.get("previous") or "", settings) for record in records]


def is_published(finding: Finding) -> bool:
    return finding.status == "active"


def is_suggested(finding: Finding) -> bool:
    return finding.status != "doubtful"


def _reaches(threshold: float, finding: Finding) -> bool:
    return finding.confidence >= threshold and _stands_alone(finding.quote)


def curve(records: Sequence[SampleTurn], settings: Extract) -> dict[float, Agreement]:
    """From one judgement of each turn, so it is exact at the saved threshold and close elsewhere."""
    judgements = judge_locally(records, settings)
    return {step: agreement(records, judgements, partial(_reaches, step)) for step in STEPS}


def scores_at(
    records: Sequence[SampleTurn], settings: Extract, publish: float, review: float
) -> tuple[Agreement, Agreement]:
    """Of what would be published, and of that together with what would be suggested."""
    judgements = judge_locally(records, replace(settings, publish_threshold=publish, review_threshold=review))
    return agreement(records, judgements, is_published), agreement(records, judgements, is_suggested)


def crossing(snapshot: Snapshot, saved: float, tried: float) -> pl.DataFrame:
    """The user's facets that would start or stop being published."""
    between = pl.col("confidence").is_between(min(saved, tried), max(saved, tried), closed="left")
    facets = snapshot.read("facets", where=between & (pl.col("backend") == "local"))
    alone = pl.Series([_stands_alone(quote) for quote in facets["quote"]], dtype=pl.Boolean)
    return facets.filter(alone).sort("confidence", "facet_id", descending=True)
