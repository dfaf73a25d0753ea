"""How well judgements agree with labelled turns. Turns labelled `maybe` count neither way."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from mind_dag.core.errors import MindError
from mind_dag.stages.extract.direct import SampleTurn
from mind_dag.stages.extract.turns import Finding, Judgement
from mind_dag.store.schemas import Row

_ENOUGH_CHARACTERS = 40


class Agreement(NamedTuple):
    precision: float
    recall: float
    f1: float


def _label(record: SampleTurn) -> str:
    label = str(record.get("label")).strip().lower()
    if label not in ("keep", "maybe", "drop"):
        raise MindError(f'turn {record["id"]}: "label" is {record.get("label")!r}; it must be keep, maybe or drop')
    return label


def _covers(finding: Finding, record: SampleTurn) -> bool:
    """With no labelled quotes, any quote from a turn to keep is right."""
    return _label(record) == "keep" and any(
        SequenceMatcher(None, finding.quote, wanted, autojunk=False).find_longest_match().size
        >= min(len(wanted) / 2, _ENOUGH_CHARACTERS)
        for wanted in record.get("quotes") or [""]
    )


def agreement(
    records: Sequence[SampleTurn], judgements: Sequence[Judgement], counts: Callable[[Finding], bool]
) -> Agreement:
    found = wrong = wanted = 0
    for record, judgement in zip(records, judgements, strict=True):
        if _label(record) != "maybe":
            marks = [_covers(finding, record) for finding in judgement.findings if counts(finding)]
            wanted += _label(record) == "keep"
            found += any(marks)
            # A turn may state more than was labelled, so one further quote beside a right one is let pass.
            wrong += max(marks.count(False) - any(marks), 0)
    ratios = (found, found + wrong), (found, wanted), (2 * found, found + wrong + wanted)
    return Agreement(*(round(part / whole, 3) if whole else 0.0 for part, whole in ratios))


def evaluate(records: Sequence[SampleTurn], judgements: Sequence[Judgement]) -> Row:
    scored = [
        (-j.score, str(r["id"]), _label(r)) for r, j in zip(records, judgements, strict=True) if _label(r) != "maybe"
    ]
    places = [place for place, (_, _, label) in enumerate(sorted(scored), 1) if label == "keep"]
    keeps = max(len(places), 1)
    return {
        "turns": len(scored),
        "keeps": len(places),
        "published": agreement(records, judgements, lambda finding: finding.status == "active")._asdict(),
        "suggested": agreement(records, judgements, lambda finding: finding.status != "doubtful")._asdict(),
        "average_precision": round(sum(n / place for n, place in enumerate(places, 1)) / keeps, 3),
        "recall_in_top_fifth": round(sum(5 * place <= len(scored) for place in places) / keeps, 3),
    }
