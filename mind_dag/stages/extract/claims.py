"""What a judge finds in a conversation: one line, and the words that bear it out."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from mind_dag.stages.extract.turns import Finding, Status


class Cite(Struct, frozen=True):
    # Or the id of an action, whose text is its command and, on the next line, its error.
    event_id: str
    quote: str


class Claim(Struct, frozen=True, omit_defaults=True):
    kind: str
    text: str
    status: Status
    confidence: float
    cites: Annotated[tuple[Cite, ...], Meta(min_length=1)]
    # The wording names a command, path or number that the conversation lacks.
    unverified: bool = False
    # The cites are occasions that a miner counted, pasted logs among them. The line repeats none of their words.
    counted: bool = False


class SegmentReply(Struct):
    """A row of `replies`: what a model found in one part of a digest."""

    # The back end and the prompts that it came from.
    version: str
    at: Annotated[datetime, Meta(tz=True)]
    covers: list[str]
    claims: list[Claim]


def claim_of(event_id: str, finding: Finding) -> Claim:
    return Claim(finding.facet_type, finding.text, finding.status, finding.confidence, (Cite(event_id, finding.quote),))
