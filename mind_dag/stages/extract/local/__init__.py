"""The local back end: no key, no download, CPU only. See docs/local-extractor.md."""

from collections.abc import Sequence

from mind_dag.core.children import mapped, spare_cores
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.local.judging import judge_turn, personal_type
from mind_dag.stages.extract.local.wording import could_be_rule, is_order, permits, stands_alone
from mind_dag.stages.extract.local_version import VERSION
from mind_dag.stages.extract.turns import Judgement, Turn

__all__ = ["VERSION", "could_be_rule", "is_order", "judge", "permits", "personal_type", "stands_alone"]

TURNS_WORTH_A_CHILD = 1500
_LOT = 50


def judge(turns: Sequence[Turn], settings: Extract = Extract()) -> list[Judgement]:  # noqa: B008 (frozen)
    """Judges each turn by itself."""
    lots = [(turns[at : at + _LOT], settings) for at in range(0, len(turns), _LOT)]
    children = min(spare_cores(), len(turns) // TURNS_WORTH_A_CHILD)
    return [judgement for lot in mapped(_judge_lot, lots, children, here_too=True) for judgement in lot]


def _judge_lot(lot: tuple[Sequence[Turn], Extract]) -> list[Judgement]:
    return [judge_turn(turn, lot[1]) for turn in lot[0]]
