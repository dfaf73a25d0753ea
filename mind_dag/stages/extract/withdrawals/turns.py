"""The local judge's claims about typed turns, with what the owner took back among them."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from mind_dag.sources.channels import PERSONAL
from mind_dag.stages.extract.chunks import TypedTurn
from mind_dag.stages.extract.claims import Cite, Claim, claim_of
from mind_dag.stages.extract.turns import Finding
from mind_dag.stages.extract.withdrawals.finding import Reach, withdrawals_in
from mind_dag.stages.extract.withdrawals.wordings import CUE

_CONFIDENCE = 0.3


def claims_in(judged: Sequence[tuple[TypedTurn, Sequence[Finding]]]) -> Iterator[Claim]:
    """The turns are in the order of their conversations."""
    cued = pl.Series([turn["text"] for turn, _ in judged], dtype=pl.String).str.contains(CUE)
    for number, ((turn, findings), has_cue) in enumerate(zip(judged, cued, strict=True)):
        # What is written to other people takes back nothing that was said to an agent.
        for withdrawal in withdrawals_in(turn["text"]) if has_cue and turn["source"] not in PERSONAL else ():
            texts = [withdrawal.quote]
            if withdrawal.reach is Reach.LAST:
                texts = _just_said(turn, *judged[number - 1]) if number and not withdrawal.follows else []
                findings = [finding for finding in findings if not _overlaps(finding, withdrawal.follows)]
            if withdrawal.reach not in (Reach.BAN, Reach.DUTY):
                findings = [finding for finding in findings if finding.quote.rstrip(".!?。！ ") not in withdrawal.quote]
            for text in texts:
                cites = (Cite(turn["event_id"], withdrawal.quote),)
                yield Claim("self_preference", text, "withdrawal", _CONFIDENCE, cites)
        yield from (claim_of(turn["event_id"], finding) for finding in findings)


def _overlaps(finding: Finding, words: str) -> bool:
    return bool(words) and (finding.quote in words or words in finding.quote)


def _just_said(turn: TypedTurn, before: TypedTurn, findings: Iterable[Finding]) -> list[str]:
    """The rule that the turn before ended on. After a question of the agent's, "that" is the question."""
    if before["thread_id"] != turn["thread_id"] or turn["previous"].rstrip().endswith(("?", "？")):
        return []
    ending = before["text"].rstrip(".!。！ \n")
    return [f.text for f in findings if f.status != "doubtful" and ending.endswith(f.quote.rstrip(".!。！ "))]
